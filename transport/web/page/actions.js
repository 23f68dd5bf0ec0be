// Buttons that change a queue: they ask first if need be, send the action once, and say how it went.
import { h, patch } from "./dom.js";
import { plural } from "./format.js";
import { post } from "./node.js";
import { nameText } from "./parts.js";

const outcomeMillis = 8000;
const dead = (n) => plural(n, "dead letter"), lost = "This cannot be undone.";

// An action's ask gives its question and the consequence, if it needs a confirmation. Its done takes the number of jobs changed.
const actions = {
  "pause": { label: "Pause", done: () => "Paused the queue." },
  "resume": { label: "Resume", done: () => "Resumed the queue." },
  "purge": {
    label: "Purge", destroys: true, done: (n) => `Purged ${plural(n, "job")}.`,
    ask: (queue, n) => [["Purge ", nameText(queue.Text), "?"], `This deletes all ready and delayed jobs, now ${plural(n, "job")}. Leased jobs and dead letters stay. ${lost}`],
  },
  "retry": { label: "Retry", done: () => "Put the job back in the queue." },
  "delete": { label: "Delete", destroys: true, done: () => "Deleted the dead letter.", ask: () => ["Delete this dead letter?", lost] },
  "retry-all": {
    label: "Retry all", done: (n) => `Put ${dead(n)} back in the queue.`,
    ask: (queue, n) => [[`Retry ${dead(n)} in `, nameText(queue.Text), "?"], "Their delivery counts start again."],
  },
  "delete-all": { label: "Delete all", destroys: true, done: (n) => `Deleted ${dead(n)}.`, ask: (queue, n) => [[`Delete ${dead(n)} of `, nameText(queue.Text), "?"], lost] },
  "promote": { label: "Run now", done: () => "The job is ready now." },
  "cancel": { label: "Cancel", confirm: "Cancel the job", destroys: true, done: () => "Cancelled the job.", ask: () => ["Cancel this delayed job?", `It will never run. ${lost}`] },
};

function confirmed(action, [question, consequence], job) {
  const dialog = document.getElementById("confirm");
  dialog.returnValue = "";
  patch(dialog, h("h2", { id: "question" }, question), job && h("code.excerpt", job.Payload.Line), h("p", consequence),
    h("div.buttons", h("button", { key: "no", autofocus: "", onclick: () => dialog.close() }, "Go back"),
      h("button", { key: "yes", class: action.destroys ? "solid danger" : "solid", onclick: () => dialog.close("yes") }, action.confirm ?? action.label)));
  dialog.showModal();
  return new Promise((resolve) => dialog.addEventListener("close", () => resolve(dialog.returnValue === "yes"), { once: true }));
}

function describe(action, { Ending, Count, Reason }, job) {
  const part = Count > 0 && `${action.done(Count)} For the rest: `;
  switch (Ending) {
    case "done": return job && Count === 0 ? ["warning", "That job is no longer there, so nothing was changed."] : ["good", action.done(Count)];
    case "unknown": return ["critical", part, `The outcome is unknown: ${Reason}. The action may have run, or may still. It was not sent again, so check the queue before you repeat it.`];
    default: return ["critical", part, `${part ? "" : "Nothing was changed: "}${Reason}.`];
  }
}

let fading, isSending = false;

function say(level, ...text) {
  const place = document.getElementById("outcome"), dismiss = () => patch(place);
  clearTimeout(fading);
  patch(place, h("div.toast", { class: level }, h("p", text), level !== "note" && h("button.link", { onclick: dismiss }, "Dismiss")));
  if (level === "good") fading = setTimeout(dismiss, outcomeMillis);
}

async function run(verb, queue, { status, refresh }, { job, count }) {
  const action = actions[verb], question = action.ask?.(queue, count);
  if (question && !(await confirmed(action, question, job))) return;
  isSending = true;
  say("note", "Working…");
  const outcome = await post(queue, { Verb: verb, Job: job?.ID }, status.Instance);
  isSending = false;
  say(...describe(action, outcome, job));
  await refresh(true);
  // The button may have gone with its job.
  if (document.activeElement === document.body) document.getElementById("job-card")?.focus({ preventScroll: true });
}

// actionButton acts on the job, or on the count of jobs, that is on display when it is pressed.
export function actionButton(verb, queue, context, { key = verb, job, label, count }) {
  const action = actions[verb], { status, stale } = context, isOff = stale || count === 0;
  if (status.Access !== "full" || status.ClusterVersion < 2) return undefined;
  const onclick = (event) => {
    // The second click of a double one would hit the next job, or undo a pause.
    if (!isSending && !isOff && event.detail < 2) run(verb, queue, context, { job, count });
  };
  return h("button", { key, onclick, class: action.destroys && "danger", "aria-disabled": isOff && "true", "aria-label": job && `${action.label} job ${label}` }, action.label);
}
