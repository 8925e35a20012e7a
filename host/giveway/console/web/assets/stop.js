// The emergency stop. It is a request of its own, so that it waits behind nothing else on the page.
// Its warning is plain HTML, kept in sessionStorage, so that it outlasts a lost connection and a reload.

history.replaceState(null, "", location.pathname); // A projector must not show the token.

const UNCONFIRMED_STOP = `unconfirmed stop at ${location.pathname}`;
const WARN_AFTER_MS = 1500, RETRY_AFTER_MS = 1000, TIMEOUT_MS = 15000;
const NO_ANSWER = "The console does not answer, and the robots may be moving. Cut their power, or run giveway stop. This page keeps trying.";
let attempts = 0, stopTimer;

// A stop is { run } until the console answers, and then has a `failure` if it is not confirmed.
function remember(stop) {
  if (stop) sessionStorage.setItem(UNCONFIRMED_STOP, JSON.stringify(stop));
  else sessionStorage.removeItem(UNCONFIRMED_STOP);
}

function warn(message) {
  if (!document.querySelector(".stop-warning")) {
    const warning = `<div class="alert stop-warning" role="alert"><b>▲ STOP NOT CONFIRMED</b>
      <span></span><button>The robots are safe</button></div>`;
    document.body.insertAdjacentHTML("beforeend", warning);
  }
  document.querySelector(".stop-warning span").textContent = message;
}

function endWarning() {
  attempts++;
  clearTimeout(stopTimer);
  remember(null);
  document.querySelector(".stop-warning")?.remove();
}

async function sendStop(run) {
  const attempt = ++attempts;
  remember({ run });
  setTimeout(() => attempt === attempts && !answer && warn(NO_ANSWER), WARN_AFTER_MS);
  clearTimeout(stopTimer);
  let answer;
  answer = await fetch(`stop/${run}`, { method: "POST", keepalive: true, signal: AbortSignal.timeout(TIMEOUT_MS) })
    .then((response) => response.json())
    .catch(() => undefined);
  if (attempt !== attempts) return; // A later press, or the warning's button, has taken over.
  if (answer?.message) {
    endWarning();
    Quasar.Notify.create({ message: answer.message });
  } else if (answer?.failure) {
    remember({ run, failure: answer.failure });
    warn(answer.failure);
  } else {
    warn(NO_ANSWER);
    stopTimer = setTimeout(sendStop, RETRY_AFTER_MS, run);
  }
}

function emergencyStop() {
  sendStop(document.querySelector("[data-run]")?.dataset.run ?? 0);
}

addEventListener("keydown", (event) => event.key === "Escape" && !event.repeat && emergencyStop(), true);
addEventListener("click", (event) => {
  if (event.target.closest?.(".stop")) emergencyStop();
  else if (event.target.closest?.(".stop-warning button")) endWarning();
}, true);
addEventListener("DOMContentLoaded", () => {
  const stop = JSON.parse(sessionStorage.getItem(UNCONFIRMED_STOP));
  if (stop) warn(stop.failure ?? NO_ANSWER);
  if (stop && !stop.failure) sendStop(stop.run);
});
