// Uses Prisma with its driver adapter on the database whose URL is the argument, and prints what it sees.
import { execFileSync } from 'node:child_process';
import { readFile } from 'node:fs/promises';
import { PrismaPg } from '@prisma/adapter-pg';
import pg from 'pg';

// Generating a client needs no schema engine. Naming any file as that keeps the command from downloading one.
execFileSync(process.execPath, ['node_modules/prisma/build/index.js', 'generate', '--schema', 'library.prisma'], {
  cwd: new URL('.', import.meta.url),
  env: { ...process.env, CHECKPOINT_DISABLE: '1', PRISMA_SCHEMA_ENGINE_BINARY: process.execPath },
  stdio: 'pipe',
});
const { PrismaClient } = await import('@prisma/client');

const pool = new pg.Pool({ connectionString: process.argv[2], max: 2 });
const prisma = new PrismaClient({ adapter: new PrismaPg(pool) });
const show = (value) => console.log(JSON.stringify(value, (_, part) => (typeof part === 'bigint' ? Number(part) : part)));

await pool.query(await readFile(new URL('library.sql', import.meta.url), 'utf8'));
show(await prisma.author.createMany({ data: Array.from({ length: 30 }, (_, n) => ({ name: `Åsa ${n}`, profile: { rank: n } })) }));
show(await prisma.book.createMany({
  data: Array.from({ length: 200 }, (_, n) => ({ authorId: ((n * 7) % 26) + 1, title: `李 ${n}`, price: `${(n * 37) % 211}.50` })),
}));

async function read(db) {
  const dearest = { orderBy: { price: 'desc' }, take: 2 };
  for (const relationLoadStrategy of ['join', 'query']) {
    show(await db.book.findMany({ relationLoadStrategy, include: { author: true }, orderBy: { id: 'desc' }, take: 5, skip: 10 }));
    show(await db.author.findMany({
      relationLoadStrategy,
      include: { books: dearest, _count: true },
      orderBy: { id: 'asc' },
      cursor: { id: 23 },
      skip: 1,
      take: 6,
    }));
    show(await db.author.findUnique({
      relationLoadStrategy,
      where: { name: 'Åsa 3' },
      include: { books: { ...dearest, include: { author: { select: { name: true, books: { ...dearest, select: { title: true } } } } } } },
    }));
  }
  const dear = { price: { gt: 190 } };
  for (const books of [{ some: dear }, { none: dear }, { every: { NOT: dear } }]) {
    show(await db.author.findMany({ select: { id: true }, where: { books }, orderBy: { id: 'desc' }, take: 4 }));
  }
  show(await db.book.findMany({ where: { author: { name: { endsWith: '5' } } }, orderBy: { price: 'asc' }, cursor: { id: 3 }, take: -3 }));
  show(await db.author.findMany({ select: { id: true }, orderBy: [{ books: { _count: 'desc' } }, { id: 'asc' }], take: 3 }));
}

await read(prisma);
await prisma.$transaction(
  async (tx) => {
    const books = { create: [{ title: 'new', price: 300 }, { title: 'newer', price: 301 }] };
    show(await tx.author.create({ data: { name: 'Maja', books }, include: { books: { orderBy: { id: 'asc' } } } }));
    show(await tx.author.delete({ where: { id: 25 } }));
    await read(tx);
  },
  { maxWait: 60_000, timeout: 60_000 },
);
await prisma.$disconnect();
await pool.end();
