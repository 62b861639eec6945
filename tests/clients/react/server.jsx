// Prints the page's HTML, with the props given as JSON in the first argument.
import { NotifyProvider, useUnreadCount } from "@notify/react";
import assert from "node:assert/strict";
import { version } from "react";
import { renderToString } from "react-dom/server";

import { Page, Summary } from "./page.jsx";

globalThis.fetch = (url) => console.error(`A server fetched ${url}`);

const Orphan = () => useUnreadCount();
assert.throws(() => renderToString(<Orphan />), /useUnreadCount needs a <NotifyProvider>/);
assert.throws(() => renderToString(<NotifyProvider server="/" getToken={() => ""} />), /needs `recipient`/);

const props = process.argv[2];
const html = renderToString(<Page Late={Summary} {...JSON.parse(props)} />);
console.log(`<!doctype html><html lang="en" data-react="${version}"><link rel="icon" href="data:,">
<div id="root">${html}</div><script>props = ${props}</script><script type="module" src="browser.js"></script>`);
