// Uses Drizzle on the database whose URL is the argument, and prints what it sees.
import { readFile } from 'node:fs/promises';
import { and, asc, count, desc, eq, exists, gt, relations, sql } from 'drizzle-orm';
import { drizzle } from 'drizzle-orm/node-postgres';
import { bigint, bigserial, jsonb, numeric, pgTable, text, varchar } from 'drizzle-orm/pg-core';
import pg from 'pg';

const authors = pgTable('authors', {
  id: bigint({ mode: 'number' }).primaryKey().generatedByDefaultAsIdentity(),
  name: text().notNull(),
  profile: jsonb().notNull().default({}),
});
const books = pgTable('books', {
  id: bigserial({ mode: 'number' }).primaryKey(),
  authorId: bigint('author_id', { mode: 'number' }).notNull(),
  title: varchar({ length: 80 }).notNull(),
  price: numeric({ precision: 8, scale: 2 }).notNull(),
});
const schema = {
  authors,
  books,
  ofAuthors: relations(authors, ({ many }) => ({ books: many(books) })),
  ofBooks: relations(books, ({ one }) => ({ author: one(authors, { fields: [books.authorId], references: [authors.id] }) })),
};

const pool = new pg.Pool({ connectionString: process.argv[2], max: 2 });
const db = drizzle(pool, { schema });
const show = (rows) => console.log(JSON.stringify(rows));

await pool.query(await readFile(new URL('library.sql', import.meta.url), 'utf8'));
show(await db.insert(authors).values(Array.from({ length: 30 }, (_, n) => ({ name: `Åsa ${n}`, profile: { rank: n } }))).returning());
await db.insert(books).values(Array.from({ length: 200 }, (_, n) => ({ authorId: ((n * 7) % 26) + 1, title: `李 ${n}`, price: `${(n * 37) % 211}.50` })));

async function read(db) {
  const dearest = { orderBy: desc(books.price), limit: 2 };
  show(await db.query.books.findMany({ with: { author: true }, orderBy: desc(books.id), limit: 5, offset: 10 }));
  show(await db.query.authors.findMany({ with: { books: dearest }, orderBy: asc(authors.id), limit: 6, offset: 23 }));
  show(await db.query.authors.findFirst({
    where: eq(authors.name, 'Åsa 3'),
    with: { books: { ...dearest, with: { author: { columns: { name: true }, with: { books: { ...dearest, columns: { title: true } } } } } } },
  }));

  // Each page starts after the last row of the one before.
  for (let after = 0, page; after !== undefined; after = page.at(-1)?.id) {
    page = await db
      .select({ id: books.id, author: authors.name })
      .from(books)
      .innerJoin(authors, eq(authors.id, books.authorId))
      .where(and(gt(books.id, after), sql`${authors.id} % 5 = 0`))
      .orderBy(books.id)
      .limit(15);
    show(page);
  }
  const dear = db.select().from(books).where(and(eq(books.authorId, authors.id), gt(books.price, '190')));
  show(await db.select({ name: authors.name }).from(authors).where(exists(dear)).orderBy(desc(authors.id)).limit(4));
  show(await db
    .select({ id: authors.id, books: count(books.id) })
    .from(authors)
    .leftJoin(books, eq(books.authorId, authors.id))
    .groupBy(authors.id)
    .orderBy(desc(authors.id))
    .limit(7));
}

await read(db);
await db.transaction(async (tx) => {
  await tx.update(books).set({ price: sql`${books.price} + 500` }).where(eq(books.authorId, 4));
  await tx.delete(authors).where(eq(authors.id, 25));
  await read(tx);
});
await pool.end();
