// The texts of scripts, from the same catalogue as those of pages.

async function load() {
  if (document.documentElement.lang.startsWith("en")) return {};
  try {
    return (await (await fetch("/admin/widgets/texts/")).json()).catalog;
  } catch {
    return {}; // English is better than a form that does not work.
  }
}

const catalogue = new Map(Object.entries(await load()));

export function gettext(text) {
  return [catalogue.get(text)].flat()[0] || text;
}

export function ngettext(one, many, count) {
  const forms = [catalogue.get(one) ?? [one, many]].flat();
  return count === 1 ? forms[0] : forms.at(-1);
}

/** Fills each `%(name)s`. */
export function interpolate(text, values) {
  return text.replace(/%\((\w+)\)[sd]/g, (_, name) => values[name]);
}
