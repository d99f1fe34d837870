// The desk works without this. It adds confirmations, busy buttons and parts that refresh themselves.

const POLL_MS = 2000;
const BANNERS = "/desk/alarms/banners"; // an alarm must reach a desk that was left on any page
const dialog = document.querySelector("dialog");

function ask(form, button) {
  const label = [...button.childNodes].find((node) => node.nodeType === Node.TEXT_NODE).data;
  dialog.querySelector("h2").textContent = `${label}?`;
  dialog.querySelector("p").textContent = form.dataset.confirm;
  dialog.querySelector("[value=yes]").textContent = label;
  dialog.returnValue = "";
  dialog.onclose = () => dialog.returnValue === "yes" && form.submit();
  dialog.showModal();
}

document.addEventListener("submit", (event) => {
  const { target: form, submitter: button } = event;
  if (form.method !== "post" || new URL(form.action).pathname.endsWith("/export")) return; // a download leaves the page as it is
  if (button.ariaDisabled) {
    event.preventDefault();
  } else if (form.dataset.confirm) {
    event.preventDefault();
    ask(form, button);
  } else {
    button.ariaDisabled = "true";
    if (button.dataset.busy) button.textContent = button.dataset.busy;
  }
});

document.querySelector("[data-max-bytes]")?.addEventListener("change", ({ target: input }) => {
  const tooLarge = input.files[0]?.size > input.dataset.maxBytes;
  input.setCustomValidity(tooLarge ? "This file is too large. Import it in parts." : "");
});

// A page that answered a form takes that form's address, so that Back and Reload send nothing again.
const formAddress = document.querySelector("main").dataset.address;
if (formAddress) history.replaceState(null, "", formAddress);

// What a page says on arrival is not announced unless it has the focus.
document.querySelector("main > [tabindex]")?.focus();

async function refresh(address) {
  const answer = await fetch(address, { headers: { "X-Poll": "1" }, signal: AbortSignal.timeout(5 * POLL_MS) });
  if (answer.redirected && address !== BANNERS) return location.assign(answer.url);
  // Logged out, a page with a form stays, so that what was typed is not lost. It says that it is out of date.
  if (answer.redirected || !answer.ok) throw new Error(answer.statusText);
  const fresh = new DOMParser().parseFromString(await answer.text(), "text/html");
  for (const part of document.querySelectorAll("[data-live]")) {
    const next = fresh.getElementById(part.id);
    if (next && next.innerHTML !== part.innerHTML && !dialog.open) part.replaceChildren(...next.childNodes);
  }
}

const address = document.querySelector("[data-poll]")?.dataset.poll ?? BANNERS;
while (true) {
  await new Promise((resume) => setTimeout(resume, POLL_MS));
  if (document.hidden) continue;
  document.getElementById("offline").hidden = await refresh(address).then(() => true, () => false);
}
