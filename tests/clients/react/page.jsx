// A page that uses every export. A server renders it, and a browser hydrates it.
import { Inbox, NotifyProvider, useInbox, useMessages, usePreferences, useUnreadCount, useUnseenCount } from "@notify/react";
import { StrictMode, Suspense, useEffect } from "react";

export const heard = { messages: [], errors: [], actions: [], expired: 0, shown: [] };

export function Summary({ id }) {
  const { messages } = useMessages();
  const { connection } = useInbox();
  const { status } = usePreferences();
  const counts = [useUnreadCount(), useUnreadCount({ section: "activity" }), useUnseenCount()];
  return <p id={id}>{`${connection} ${status} listed:${messages.length} counts:${counts}`}</p>;
}

function List({ recipient, q }) {
  const { messages, archive, markAllRead } = useMessages({ q });
  const { undo, store } = useInbox();
  useEffect(() => {
    for (const { title } of messages) heard.shown.push(`${recipient}: ${title}`);
  });
  return (
    <div id="list">
      {messages.map((message) => (
        <button key={message.id} className="title" onClick={(event) => archive(message, event)}>
          {message.title}
        </button>
      ))}
      <button onClick={markAllRead}>Read these</button>
      {undo && <button onClick={() => store.undo()}>{`Revert ${undo.kind}`}</button>}
    </div>
  );
}

export function Page({ Late, server, tokens, recipient, token, locale, q, inline = false, inbox }) {
  // Every callback and object is inline, and so is new on each render.
  const credentials = token === undefined ? { recipient, getToken: async () => tokens[recipient] } : { token };
  const onAction = ({ action }, event) => {
    event.preventDefault();
    heard.actions.push(action.type);
  };
  return (
    <StrictMode>
      <NotifyProvider
        server={server}
        locale={locale}
        {...credentials}
        onMessage={({ title }) => heard.messages.push(title)}
        onError={({ status }) => heard.errors.push(status)}
        onTokenExpired={() => heard.expired++}
      >
        <Inbox ref={inbox} className="ours" placement="start" inline={inline} strings={{ notifications: "Post" }} onAction={onAction} />
        <Summary id="early" />
        <List recipient={recipient} q={q} />
        <Suspense>
          <Late id="late" />
        </Suspense>
      </NotifyProvider>
    </StrictMode>
  );
}
