// pg-boss installs itself and runs jobs. With the argument "sharded", its jobs are spread over the shards by their ids.
import pg from "pg";
import PgBoss from "pg-boss";

const [url, placement] = process.argv.slice(2);
const sql = new pg.Pool({ connectionString: url });
const boss = new PgBoss({ connectionString: url, supervise: false, schedule: false });
boss.on("error", (error) => console.log("error", error.message));
const numbers = (jobs) => jobs.map((job) => job.data.n).sort((a, b) => a - b).join();

await boss.start();
await boss.createQueue("dead");
if (placement === "sharded") {
  await sql.query("SELECT __neki.shard_table('pgboss.job', 'id')");
}
await boss.createQueue("mail", { retryLimit: 1, deadLetter: "dead" });
await boss.createQueue("digest", { policy: "short" });
console.log("queues", (await boss.getQueues()).map((queue) => queue.name).sort().join());

for (let n = 1; n <= 6; n++) {
  await boss.send("mail", { n }, { priority: n });
}
await boss.insert([7, 8, 9, 10, 11, 12].map((n) => ({ name: "mail", data: { n } })));
const sent = [await boss.send("digest", { n: 1 }), await boss.send("digest", { n: 2 })];
console.log("a short queue takes", sent.map((id) => id !== null).join());
const keyed = [];
for (const singletonKey of ["a", "b", "a"]) {
  keyed.push(await boss.send("digest", { n: 0 }, { singletonKey }));
}
console.log("by key", keyed.map((id) => id !== null).join());

const urgent = await boss.fetch("mail", { batchSize: 3 });
console.log("urgent", numbers(urgent));
const [first, second, third] = urgent.sort((a, b) => a.data.n - b.data.n);
await boss.complete("mail", first.id, { ok: true });
await boss.cancel("mail", second.id);
await boss.fail("mail", third.id, { reason: "once" });
for (const job of urgent) {
  console.log(job.data.n, (await boss.getJobById("mail", job.id)).state);
}

// Workers compete for the rest. The job that has failed once fails again, and goes to the dead letter queue.
const worked = [];
await new Promise((resolve) => {
  const work = async ([job]) => {
    if (worked.push(job) === 10) {
      resolve();
    }
    if (job.id === third.id) {
      throw new Error("twice");
    }
  };
  for (let worker = 0; worker < 5; worker++) {
    boss.work("mail", { pollingIntervalSeconds: 0.5 }, work);
  }
});
console.log("worked", numbers(worked));
await boss.stop({ close: false, wait: true });
console.log("dead", numbers(await boss.fetch("dead", { batchSize: 9 })));
console.log((await sql.query("SELECT name, state::text, count(*) FROM pgboss.job GROUP BY 1, 2 ORDER BY 1, 2")).rows);

await boss.maintain();
await boss.purgeQueue("digest");
await boss.deleteQueue("digest");
console.log("queues", (await boss.getQueues()).map((queue) => queue.name).sort().join());
await sql.end();
await boss.getDb().close();
