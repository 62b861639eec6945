// The element's style sheets. As modules they need no loader in a bundler, and no `style-src` in a page's policy.

import content from "./content.js";
import frame from "./frame.js";

let sheets;

export function styleSheets() {
  return (sheets ??= [frame, content].map((text) => {
    const sheet = new CSSStyleSheet();
    sheet.replaceSync(text);
    return sheet;
  }));
}
