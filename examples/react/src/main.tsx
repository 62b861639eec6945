import { StrictMode } from "react";
import { createRoot } from "react-dom/client";

import { App } from "./App";

// From vite.config.js.
declare const NOTIFY_URL: string;

createRoot(document.getElementById("root") as HTMLElement).render(
  <StrictMode>
    <App server={NOTIFY_URL} userId="ada" />
  </StrictMode>,
);
