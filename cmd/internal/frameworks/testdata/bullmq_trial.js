// "worker" or "producer". The only settings are the URL and one queue's rate limit.
const assert = require("node:assert/strict");
const { FlowProducer, Queue, QueueEvents, Worker } = require("bullmq");
const { addRound, close, perform, sendRounds, strict, waitFor } = require("./rounds");

const options = { connection: { url: process.env.REDIS_URL } };
const limiter = { max: 5, duration: 500 };
const LIMITED = 30;
const TICKS = 6;

function worker() {
  const sum = async (job) => Object.values(await job.getChildrenValues()).reduce((a, b) => a + b, job.data.value);
  const workers = [
    new Worker("jobs", async (job) => perform(job.name, job.data, job.attemptsMade + 1), options),
    new Worker("flows", sum, options),
    new Worker("ticks", async () => {}, options),
    new Worker("limited", async () => Date.now(), { ...options, limiter }),
  ].map(strict);
  process.on("SIGTERM", () => close(...workers));
}

async function producer() {
  console.log(`BullMQ ${require("bullmq/package.json").version}, ioredis ${require("ioredis/package.json").version}`);
  const [jobs, flows, ticks, limited] = ["jobs", "flows", "ticks", "limited"].map((name) => strict(new Queue(name, options)));
  const flowProducer = strict(new FlowProducer(options));
  const events = strict(new QueueEvents("jobs", { ...options, lastEventId: "0" }));
  const announced = [];
  events.on("completed", ({ jobId }) => announced.push(jobId));

  const ids = [];
  const roots = [];
  const node = (value, ...children) => ({ name: "sum", queueName: "flows", data: { value }, children });
  let limitedSince;
  const rounds = await sendRounds(
    async (round) => {
      const added = await addRound(jobs, round);
      ids.push(...added.map((job) => job.id));
      roots.push((await flowProducer.add(node(round, node(1000, node(2000)), node(4000)))).job.id);
      assert.equal(await added[0].waitUntilFinished(events), round);
    },
    // Both take some seconds, and so outlast the leader.
    async () => {
      await ticks.upsertJobScheduler("tick", { every: 500, limit: TICKS });
      limitedSince = Date.now();
      await limited.addBulk(Array.from({ length: LIMITED }, () => ({ name: "limited", data: {} })));
    },
  );

  for (const [queue, completed] of [[jobs, 3 * rounds], [flows, 4 * rounds], [ticks, TICKS], [limited, LIMITED]]) {
    const want = { completed, waiting: 0, active: 0, delayed: 0, failed: 0, "waiting-children": 0 };
    await waitFor(want, () => queue.getJobCounts(...Object.keys(want)).then(({ paused, ...counts }) => counts));
    assert.equal(await queue.getWorkersCount(), 1);
  }
  await waitFor(ids.toSorted(), () => announced.toSorted());
  for (const [round, id] of roots.entries()) {
    assert.equal((await flows.getJob(id)).returnvalue, round + 7000);
  }
  const starts = (await limited.getCompleted()).map((job) => job.returnvalue - limitedSince).toSorted((a, b) => a - b);
  for (const [i, start] of starts.entries()) {
    // An expiry counts whole milliseconds, so each period may be one short.
    assert.ok(start >= Math.floor(i / limiter.max) * (limiter.duration - 1), `limited job ${i} started after ${start} ms`);
  }

  await close(jobs, flows, ticks, limited, flowProducer, events);
  console.log(`sent ${rounds} rounds`);
}

({ worker, producer })[process.argv[2]]();
