// What the programs for Bull and BullMQ share.
const assert = require("node:assert/strict");
const fs = require("node:fs");
const { setTimeout: sleep } = require("node:timers/promises");
const { isDeepStrictEqual } = require("node:util");

const DELAY = 2000;

function perform(kind, { round, due }, attempt) {
  if (kind === "retried" && attempt === 1) throw new Error("the first attempt fails");
  fs.appendFileSync(process.env.FINISHED, `${Date.now() < due ? "early" : kind} ${round} ${attempt} ${process.pid}\n`);
  return round;
}

// Both libraries take the same arguments here.
function addRound(queue, round) {
  return Promise.all([
    queue.add("immediate", { round }),
    queue.add("scheduled", { round, due: Date.now() + DELAY }, { delay: DELAY }),
    queue.add("retried", { round }, { attempts: 2, backoff: 1000 }),
  ]);
}

// Calls send for each round, and underWay just before the leader is killed. Returns the number of rounds.
async function sendRounds(send, underWay = () => {}) {
  let rounds = 0;
  const next = async () => {
    await send(rounds++);
    await sleep(20);
  };
  while (rounds < 20) await next();
  await underWay();
  console.log("under way");
  for (process.stdin.resume(); !process.stdin.readableEnded; ) await next();
  for (let i = 0; i < 20; i++) await next();
  return rounds;
}

async function waitFor(want, get) {
  const deadline = Date.now() + 60_000;
  while (!isDeepStrictEqual(await get(), want) && Date.now() < deadline) await sleep(100);
  assert.deepEqual(await get(), want);
}

// Both libraries report many errors only as events.
function strict(emitter) {
  return emitter.on("error", (error) => {
    console.error(error);
    process.exit(1);
  });
}

const close = (...all) => Promise.all(all.map((one) => one.close()));

module.exports = { addRound, close, perform, sendRounds, strict, waitFor };
