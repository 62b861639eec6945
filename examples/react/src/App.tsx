import { Inbox, NotifyProvider } from "@notify/react";

import { Topics } from "./Topics";
import { Unread } from "./Unread";

async function getToken() {
  const response = await fetch("/notify-token");
  if (!response.ok) throw new Error(`No token: ${response.status}`);
  return response.text();
}

export function App({ server, userId }: { server: string; userId: string | null }) {
  return (
    <NotifyProvider server={server} recipient={userId} getToken={getToken}>
      <header>
        <h1>Shop</h1>
        <Inbox badge="unseen" />
      </header>
      <Unread />
      <Topics />
    </NotifyProvider>
  );
}
