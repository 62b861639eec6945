import { usePreferences } from "@notify/react";

export function Topics() {
  const { preferences, update } = usePreferences();
  return preferences?.available.topics.map(({ code, name, subscribed }) => (
    <label key={code}>
      <input type="checkbox" checked={subscribed} onChange={() => update({ topics: { [code]: !subscribed } })} />
      {name}
    </label>
  ));
}
