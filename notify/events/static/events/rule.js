// The rule form: shows the fields that its choices need, and adds and removes rows.
import { el } from "../core/dom.js";
import { getJson } from "../core/http.js";
import { gettext } from "../core/texts.js";

const WITHOUT_VALUE = ["true", "false", "is defined", "is not defined"];

const action = document.querySelector("[data-needs]");
const form = action.form;
const needs = JSON.parse(action.dataset.needs);
const eventFields = el("datalist", { id: "event-fields" });
let suggestedFor = "";

function applies(name, values) {
  const meets = (wanted) =>
    Object.entries(wanted).every(([other, choices]) => choices.includes(values.get(other)));
  return !needs[name] || needs[name].some(meets);
}

function showWhatApplies() {
  const values = new FormData(form);
  for (const name of Object.keys(needs)) {
    const line = form.querySelector(`.field-${name}`);
    if (line) (line.closest(".form-row") ?? line).hidden = !applies(name, values);
  }
  for (const section of form.querySelectorAll("fieldset.module")) {
    section.hidden = !section.querySelector(".form-row:not([hidden])");
  }
}

function dressRow(row) {
  const choice = row.querySelector("select").value;
  const value = row.querySelector("[data-part=value]");
  const field = row.querySelector("[data-part=field]");
  value.hidden = WITHOUT_VALUE.includes(choice);
  value.placeholder =
    {
      event: gettext("A field, such as customer_id"),
      in: gettext("Values, separated by commas"),
      expression: "data.total > 100",
    }[choice] ?? gettext("Value");
  if (choice === "event") value.setAttribute("list", eventFields.id);
  else value.removeAttribute("list");
  if (field) {
    field.hidden = choice === "expression";
    field.setAttribute("list", eventFields.id);
  }
}

async function suggestFields() {
  const values = new FormData(form);
  const query = { app: values.get("app") ?? action.dataset.app, type: values.get("event_type") };
  const key = JSON.stringify(query);
  if (!query.app || !query.type || key === suggestedFor) return;
  suggestedFor = key;
  // Without suggestions a field can still be typed.
  const { fields } = await getJson(action.dataset.fieldsUrl, query).catch(() => ({ fields: [] }));
  if (key !== suggestedFor) return;
  eventFields.replaceChildren(...fields.map((value) => el("option", { value })));
}

function refresh() {
  showWhatApplies();
  form.querySelectorAll(".rule-row").forEach(dressRow);
  suggestFields();
}

form.addEventListener("click", ({ target }) => {
  const button = target.closest("[data-rows] :is([data-add], [data-remove])");
  if (!button) return;
  const rows = button.closest("[data-rows]");
  if ("add" in button.dataset) {
    const row = rows.querySelector("template").content.firstElementChild.cloneNode(true);
    rows.querySelector("[data-list]").append(row);
    row.querySelector("input").focus();
  } else {
    button.closest(".rule-row").remove();
    rows.querySelector("[data-add]").focus();
  }
  rows.dispatchEvent(new Event("change", { bubbles: true }));
});
form.addEventListener("change", refresh);
form.append(eventFields);
refresh();
