// "worker" or "producer". The only setting is the URL.
const assert = require("node:assert/strict");
const Queue = require("bull");
const { addRound, perform, sendRounds, strict, waitFor } = require("./rounds");

const queue = strict(new Queue("jobs", process.env.REDIS_URL));

function worker() {
  queue.process("*", async (job) => perform(job.name, job.data, job.attemptsMade + 1));
  process.on("SIGTERM", () => queue.close());
}

async function producer() {
  console.log(`Bull ${require("bull/package.json").version}`);
  const rounds = await sendRounds(async (round) => {
    const [immediate] = await addRound(queue, round);
    assert.equal(await immediate.finished(), round);
  });
  await waitFor({ waiting: 0, active: 0, completed: 3 * rounds, failed: 0, delayed: 0, paused: 0 }, () => queue.getJobCounts());
  assert.equal((await queue.getWorkers()).length > 0, true);
  await queue.close();
  console.log(`sent ${rounds} rounds`);
}

({ worker, producer })[process.argv[2]]();
