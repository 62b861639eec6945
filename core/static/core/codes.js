// Shows the code that a name will get. `code_from` on the server makes the real one.

const MAX_MADE_LENGTH = 50;

export function codeFrom(name) {
  const letters = name.normalize("NFKD").replace(/[\u0300-\u036f]|['\u2019]/g, "").toLowerCase();
  return (letters.match(/[a-z0-9]+/g) ?? []).join("-").slice(0, MAX_MADE_LENGTH).replace(/-$/, "");
}

for (const code of document.querySelectorAll("input[data-code]")) {
  const name = code.form?.querySelector("input[name=name]");
  const show = () => (code.placeholder = codeFrom(name?.value ?? ""));
  name?.addEventListener("input", show);
  show();
}
