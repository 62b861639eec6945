// Turns the API's filter into rows and groups, and back. A row that was not edited is kept as it was.

import { asNumber, asText } from "./control.js";

const ORDER = ["gt", "gte", "lt", "lte"];
export const ATTRIBUTES = "attributes.";

/** A comparison is the API's `op`, after a "!" if it is negated. */
export function toNode(filter) {
  if (filter.and || filter.or) return { mode: filter.and ? "all" : "any", rows: (filter.and ?? filter.or).map(toNode) };
  if (filter.not) {
    const inner = toNode(filter.not);
    if (inner.mode === "any" || inner.mode === "all") return { ...inner, mode: inner.mode === "any" ? "none" : "not_all" };
    if (inner.rows || ORDER.includes(inner.comparison)) return { mode: "none", rows: [inner] };
    const comparison = inner.comparison.startsWith("!") ? inner.comparison.slice(1) : `!${inner.comparison}`;
    return { ...inner, comparison, stored: filter };
  }
  const { field, op, value } = filter;
  const comparison = op === "exists" && value === false ? "!exists" : (op ?? "eq");
  const values = op === "exists" ? [] : [value ?? []].flat();
  return { field: field === "topic" ? "topics" : (field ?? ""), comparison, values, stored: filter };
}

export function toRoot(filter) {
  const node = filter && Object.keys(filter).length ? toNode(filter) : { mode: "all", rows: [] };
  return node.rows ? node : { mode: "all", rows: [node] };
}

/** A row that lacks its value stays in, to be refused: without it, more people would match. */
export function toFilter(node) {
  if (node.rows) {
    const parts = node.rows.map(toFilter).filter(Boolean);
    if (!parts.length) return null;
    const joined = parts.length === 1 ? parts[0] : { [["all", "not_all"].includes(node.mode) ? "and" : "or"]: parts };
    return ["none", "not_all"].includes(node.mode) ? { not: joined } : joined;
  }
  if (node.stored) return node.stored;
  const { field, comparison } = node;
  const op = comparison.replace("!", "");
  if (op === "exists") return { field, op, value: comparison === op };
  const isCounted = op === "within_days" || (field.startsWith(ATTRIBUTES) && ORDER.includes(op));
  const values = node.values.map((value) => (isCounted ? (asNumber(asText(value)) ?? value) : value));
  const plain = { field, op, value: op === "in" ? values : (values[0] ?? null) };
  return comparison === op ? plain : { not: plain };
}

/** What a clock in `zone` shows at a time, as `datetime-local` writes it. */
export function toClock(time, zone) {
  const date = new Date(time);
  return Number.isNaN(+date) ? "" : date.toLocaleString("sv-SE", { timeZone: zone }).replace(" ", "T").slice(0, 16);
}

export function fromClock(text, zone) {
  const wanted = Date.parse(`${text}Z`);
  // Twice, since the first guess may lie across a change of the clocks.
  const closer = (time) => time + wanted - Date.parse(`${toClock(time, zone)}Z`);
  const time = closer(closer(wanted));
  return Number.isNaN(time) ? "" : new Date(time).toISOString().replace(".000", "");
}
