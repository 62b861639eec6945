// Gets an image's address: by an upload, from the app's images, or typed.

import { el, icon } from "../core/dom.js";
import { debounce, getJson, post } from "../core/http.js";
import { gettext } from "../core/texts.js";
import { appOf, button, labelled, onEnter } from "./shared.js";

const LIBRARY = "/admin/assets/asset/library/";
const MAX_BYTES = 2 * 1024 * 1024;

export function imageField(url, onchange) {
  const picture = el("img", { class: "e-picture", alt: "", referrerpolicy: "no-referrer" });
  const address = onEnter(el("input", { class: "w-input", value: url, placeholder: "https://", "data-takes-variables": true }));
  const note = el("p", { role: "status" });
  // Kept out of the page, where the theme would take it for one of its own.
  const file = el("input", { type: "file", accept: "image/png,image/jpeg,image/gif,image/webp" });
  const grid = el("div", { class: "e-images" });
  const search = onEnter(el("input", { class: "w-input", type: "search" }));
  const library = el("div", { hidden: true, "data-unguarded": true }, labelled(gettext("Find an image"), search), grid);
  const uploader = button([icon("upload"), gettext("Upload")], () => file.click());
  const chooser = button([icon("photo_library"), gettext("Choose")], () => {
    library.hidden = !library.hidden;
    if (!library.hidden) list();
  });
  const field = el(
    "div",
    { class: "e-stack" },
    el("div", { class: "e-row" }, picture, uploader, chooser), note, library, labelled(gettext("Image address"), address),
  );

  const say = (text, className = "w-hint") => Object.assign(note, { textContent: text ?? "", className });
  const show = () => {
    picture.hidden = !/^https?:\/\/[^{]+$/.test(address.value);
    if (!picture.hidden) picture.src = address.value;
  };
  const use = (image) => {
    address.value = image.url;
    library.hidden = true;
    show();
    say(image.warning);
    onchange(image.url);
  };
  const ask = async (request) => {
    const app = appOf(field);
    if (!app) return void say(gettext("Choose an app first."), "w-error");
    try {
      return await request(`${LIBRARY}?app=${app}`);
    } catch (error) {
      say(error.message, "w-error");
    }
  };

  async function upload(chosen) {
    if (!chosen) return;
    if (chosen.size > MAX_BYTES) return say(gettext("An image may be at most 2 MiB."), "w-error");
    const body = new FormData();
    body.set("file", chosen);
    say(gettext("Uploading…"));
    const image = await ask((to) => post(to, body));
    if (image) use(image);
  }

  async function list() {
    const text = search.value;
    const answer = await ask((to) => getJson(to, { search: text }));
    if (!answer || text !== search.value) return;
    say(answer.images.length ? "" : gettext("No image was found. Upload one."));
    grid.replaceChildren(...answer.images.map((image) => button(
      [el("img", { src: image.path, alt: "", loading: "lazy" }), el("span", {}, image.name)],
      () => (use(image), chooser.focus()),
      "",
    )));
  }

  address.addEventListener("input", () => onchange(address.value));
  address.addEventListener("change", show);
  search.addEventListener("input", debounce(list, 200));
  file.addEventListener("change", () => {
    upload(file.files[0]);
    file.value = ""; // Else choosing the same file again would do nothing.
  });
  field.addEventListener("dragover", (event) => event.preventDefault());
  field.addEventListener("drop", (event) => {
    event.preventDefault();
    if (!uploader.matches(":disabled")) upload(event.dataTransfer.files[0]);
  });
  show();
  return field;
}
