// Hydrates the page. One Suspense boundary waits for `hydrateLate()`, as a code-split part would.
import { createRef, lazy } from "react";
import { hydrateRoot } from "react-dom/client";

import { heard, Page, Summary } from "./page.jsx";

const code = new Promise((resolve) => (window.hydrateLate = () => resolve({ default: Summary })));
const props = { ...window.props, Late: lazy(() => code), inbox: createRef() };
const root = hydrateRoot(document.getElementById("root"), <Page {...props} />);

Object.assign(window, {
  heard,
  root,
  inbox: props.inbox,
  change: (changes) => root.render(<Page {...Object.assign(props, changes)} />),
});
