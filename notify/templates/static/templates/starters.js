// The mails that an empty editor offers to start from.

import { gettext, interpolate } from "../core/texts.js";

const heading = (text, level = 1) => ({ type: "heading", text, level });
const text = (words) => ({ type: "text", html: `<div>${words}</div>` });
const button = (label) => ({ type: "button", label, url: "" });
const divider = { type: "divider" };
const name = `{{ recipient.name | default("${gettext("there")}") }}`;
const hello = interpolate(gettext("Hello %(name)s,"), { name });
const story = (title) => [heading(title, 3), text(gettext("Sum it up in a sentence or two."))];

export const STARTERS = [
  {
    label: gettext("Announcement"),
    about: gettext("One piece of news, and a button."),
    blocks: [
      heading(gettext("We have news")),
      text(`${hello}<br><br>${gettext("Say what is new, and why it matters to your reader.")}`),
      button(gettext("Read more")),
    ],
  },
  {
    label: gettext("Newsletter"),
    about: gettext("A picture, a lead story and two columns."),
    blocks: [
      { type: "image", url: "" },
      heading(gettext("This month’s news")),
      text(`${hello}<br><br>${gettext("Start with the story that matters most.")}`),
      button(gettext("Read more")),
      divider,
      { type: "columns", columns: [story(gettext("A second story")), story(gettext("A third story"))] },
    ],
  },
  {
    label: gettext("Welcome"),
    about: gettext("A greeting and the first steps."),
    blocks: [
      heading(gettext("Good to have you with us")),
      text(`${hello}<br><br>${gettext("This is how to begin:")}`),
      {
        type: "text",
        html: `<ol><li>${gettext("Fill in your profile.")}</li><li>${gettext("Choose what you want to hear about.")}</li></ol>`,
      },
      button(gettext("Get started")),
      divider,
      text(gettext("If you have a question, we are happy to help.")),
    ],
  },
];
