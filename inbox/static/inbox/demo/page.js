// The token comes in the URL's fragment, which a browser never sends to a server.

/** @type {HTMLElement} */
const inbox = document.querySelector("notify-inbox");
const note = document.querySelector("#note");
const form = document.querySelector("form");

function useToken() {
  const token = new URLSearchParams(location.hash.slice(1)).get("token");
  inbox.setAttribute("token", token ?? "");
  note.textContent = token ? "" : "Add #token=<a recipient token> to this page's address.";
}

document.querySelector("#script").textContent = new URL("../notify-inbox.js", location.href).href;
addEventListener("hashchange", useToken);
useToken();

form.addEventListener("input", (event) => {
  const target = /** @type {HTMLInputElement} */ (event.target);
  if (target.name === "accent") inbox.style.setProperty("--notify-accent", target.value);
  else inbox.setAttribute(target.name, target.value);
  document.documentElement.dataset.theme = form.theme.value;
});
inbox.addEventListener("notify-action", (/** @type {CustomEvent} */ { detail }) => {
  note.textContent = `The page received the action ${JSON.stringify(detail.action)}.`;
});
inbox.addEventListener("notify-token-expired", () => {
  note.textContent = "This token was refused. Make another with POST /api/v1/recipients/{id}/token.";
});
