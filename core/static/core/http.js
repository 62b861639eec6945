// `fetch` for the console: it adds the CSRF token, and notices a login that has expired.

import { el } from "./dom.js";
import { gettext } from "./texts.js";

export class RequestFailed extends Error {
  constructor(message, status = 0, body = null) {
    super(message);
    Object.assign(this, { status, body });
  }
}

export class LoginExpired extends RequestFailed {}

let banner = null;

function loginExpired() {
  const message = gettext("You have been signed out.");
  const link = el("a", { href: "/admin/", target: "_blank" }, gettext("Sign in again in a new tab"));
  banner ??= document.body.appendChild(el("p", { class: "w-banner", role: "alert" }, message, " ", link));
  return new LoginExpired(message, 401);
}

// Signing in again changes the cookie, and leaves an old token in the page's forms.
function csrfToken() {
  const fields = [...document.querySelectorAll("[name=csrfmiddlewaretoken]")];
  const token = document.cookie.match(/(?:^|; )csrftoken=([^;]+)/)?.[1];
  if (token) for (const field of fields) field.value = token;
  return token ?? fields[0]?.value ?? "";
}
document.addEventListener("submit", csrfToken, true);

function explain(status) {
  if (status === 403) return gettext("You are not allowed to do this.");
  if (status === 404) return gettext("This no longer exists.");
  if (status === 413) return gettext("This is too large.");
  return gettext("Something went wrong on the server. Try again shortly.");
}

export async function request(url, options = {}) {
  const token = csrfToken();
  if (options.body?.has?.("csrfmiddlewaretoken")) options.body.set("csrfmiddlewaretoken", token);
  let response;
  try {
    response = await fetch(url, { ...options, headers: { "X-CSRFToken": token, ...options.headers } });
  } catch (error) {
    if (error.name === "AbortError") throw error;
    throw new RequestFailed(gettext("The server cannot be reached."));
  }
  const wasSentToLogin = response.redirected && new URL(response.url).searchParams.has("next");
  if (wasSentToLogin || response.status === 401) throw loginExpired();
  banner?.remove();
  banner = null;
  if (response.ok) return response;
  const body = await response.json().catch(() => null);
  const message = typeof body?.error === "string" ? body.error : explain(response.status);
  throw new RequestFailed(message, response.status, body);
}

export async function getJson(url, params = {}, options = {}) {
  const address = new URL(url, location.href);
  for (const [name, value] of Object.entries(params ?? {})) address.searchParams.set(name, value);
  return (await request(address, options)).json();
}

export async function post(url, body, options = {}) {
  const isForm = body instanceof FormData || body instanceof URLSearchParams;
  const json = { body: JSON.stringify(body), headers: { "Content-Type": "application/json" } };
  return (await request(url, { method: "POST", ...(isForm ? { body } : json), ...options })).json();
}

export function debounce(work, milliseconds) {
  let timer;
  return (...given) => {
    clearTimeout(timer);
    timer = setTimeout(() => work(...given), milliseconds);
  };
}
