// Graphile Worker installs itself and runs jobs. With the argument "sharded", its jobs are spread over the shards by their ids.
import { Logger, makeWorkerUtils, run, runOnce } from "graphile-worker";
import { EventEmitter, once } from "node:events";
import pg from "pg";

const [url, placement] = process.argv.slice(2);
const sql = new pg.Pool({ connectionString: url });
const logger = new Logger(() => (level, message) => {
  if (level === "error" && !message.includes("refused by the task")) {
    console.log("error", message);
  }
});
const options = { connectionString: url, logger, noHandleSignals: true, crontab: "" };
const show = async (query) => console.log((await sql.query(query)).rows);

const utils = await makeWorkerUtils(options);
await utils.migrate();
if (placement === "sharded") {
  await sql.query("SELECT __neki.shard_table('graphile_worker._private_jobs', 'id')");
}

for (let n = 1; n <= 6; n++) {
  await utils.addJob("count", { n }, { queueName: "in turn", priority: -n });
}
await sql.query("SELECT graphile_worker.add_job('count', json_build_object('n', n)) FROM generate_series(7, 12) n");
await utils.addJob("count", { n: 13 }, { jobKey: "replaced" });
console.log("revision", (await utils.addJob("count", { n: 14 }, { jobKey: "replaced" })).revision);
await utils.addJob("count", { n: 15 }, { jobKey: "removed" });
await show("SELECT (graphile_worker.remove_job('removed')).payload");
const failing = await utils.addJob("fail", {}, { maxAttempts: 1 });
const later = await utils.addJob("count", { n: 16 }, { runAt: new Date("2999-01-01") });
await show("SELECT task_identifier, queue_name, count(*) FROM graphile_worker.jobs GROUP BY 1, 2 ORDER BY 1, 2");

const counted = [];
let onCount = () => {};
const taskList = {
  count: async ({ n }) => onCount(counted.push(n)),
  fail: async () => {
    throw new Error("refused by the task");
  },
};
// A worker that finds a queue busy stops, so one more run may be needed for each job in it.
const due = "SELECT FROM graphile_worker.jobs WHERE task_identifier = 'count' AND run_at <= now()";
do {
  await runOnce({ ...options, taskList, concurrency: 3 });
} while ((await sql.query(due)).rowCount > 0);
console.log("in turn", counted.filter((n) => n <= 6).join());
console.log("all", counted.toSorted((a, b) => a - b).join());
await show("SELECT task_identifier, attempts, last_error FROM graphile_worker.jobs ORDER BY 1");

console.log("failed for good", (await utils.permanentlyFailJobs([failing.id], "given up")).map((job) => job.attempts));
console.log("rescheduled", (await utils.rescheduleJobs([later.id], { priority: 5 })).map((job) => job.priority));
console.log("completed", (await utils.completeJobs([later.id])).length);

// This worker polls only once an hour, so it must hear of the job by a notification.
const events = new EventEmitter();
const idle = Promise.all([once(events, "pool:listen:success"), once(events, "worker:getJob:empty")]);
const runner = await run({ ...options, taskList, events, pollInterval: 3600e3 });
await idle;
while ((await sql.query("SELECT FROM pg_stat_activity WHERE datname = current_database() AND query LIKE 'LISTEN%' AND state = 'idle'")).rowCount === 0);
await new Promise((resolve) => {
  onCount = resolve;
  utils.addJob("count", { n: 17 });
});
console.log("notified", counted.at(-1));
await runner.stop();
while ((await sql.query(due)).rowCount > 0);

await utils.cleanup({ tasks: ["DELETE_PERMAFAILED_JOBS", "GC_JOB_QUEUES", "GC_TASK_IDENTIFIERS"] });
await show("SELECT count(*) FROM graphile_worker.jobs");
await utils.release();
await sql.end();
