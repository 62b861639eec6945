import { useMessages, useUnreadCount } from "@notify/react";

export function Unread() {
  const count = useUnreadCount();
  const { messages, status, hasMore, loadMore, retry, markRead } = useMessages({ unread: true, pageSize: 5 });
  return (
    <section aria-label="Unread">
      <h2>{count > 0 ? `${count} unread` : "Unread"}</h2>
      <ul>
        {messages.map((message) => (
          <li key={message.id}>
            <span>{message.title}</span>
            <button disabled={message.read} onClick={(event) => markRead(message, event)}>
              Done
            </button>
          </li>
        ))}
      </ul>
      {status === "failed" ? <button onClick={retry}>Try again</button> : hasMore && <button onClick={loadMore}>More</button>}
    </section>
  );
}
