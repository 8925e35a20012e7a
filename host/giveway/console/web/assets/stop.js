// The emergency stop is a request of its own, so that it waits behind nothing else on the page.

history.replaceState(null, "", location.pathname); // A projector must not show the token.

async function emergencyStop() {
  const run = document.querySelector("[data-run]")?.dataset.run ?? 0;
  let answer = { failure: "The console does not answer. Run giveway stop, or cut the robots' power." };
  const doubt = "The stop is not confirmed yet. If a robot is in danger, cut its power.";
  const warning = setTimeout(() => Quasar.Notify.create({ message: doubt, type: "negative" }), 1500);
  try {
    answer = await (await fetch(`stop/${run}`, { method: "POST", keepalive: true })).json();
  } finally {
    clearTimeout(warning);
    if (answer.failure) {
      const message = `STOP NOT CONFIRMED. ${answer.failure}`;
      Quasar.Notify.create({ message, type: "negative", position: "center", timeout: 0, closeBtn: true });
    } else if (answer.news) Quasar.Notify.create({ message: answer.news });
  }
}

addEventListener("keydown", (event) => event.key === "Escape" && !event.repeat && emergencyStop(), true);
addEventListener("click", (event) => event.target.closest?.(".stop") && emergencyStop(), true);
