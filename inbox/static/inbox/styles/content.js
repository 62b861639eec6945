// What the panel holds: messages, notices and preferences.

export default /* css */ `
.messages { list-style: none; }
.message { position: relative; display: grid; grid-template-columns: 36px minmax(0, 1fr); gap: 0 12px; padding-block: 13px 12px; padding-inline: 18px 34px; border-bottom: 1px solid var(--line); }
.message[data-unread] { background: color-mix(in srgb, var(--accent) 4%, var(--surface)); }
.message[data-unread]::after { content: ""; position: absolute; top: 20px; inset-inline-end: 17px; border: 4px solid var(--accent); border-radius: 50%; pointer-events: none; }
.message:hover { background: var(--wash); }

.avatar { position: relative; display: grid; place-items: center; height: 36px; overflow: hidden; border-radius: 50%; background: var(--tint); color: var(--accent); font-weight: 700; }
.avatar[data-kind="person"] { background: light-dark(#d9f3ea, #173a30); color: light-dark(#0b6b4d, #6fe0b8); }
.avatar[data-kind="urgent"] { background: color-mix(in srgb, var(--danger) 13%, var(--surface)); color: var(--danger); }
.avatar img { position: absolute; width: 100%; height: 100%; object-fit: cover; }

.content { display: grid; grid-template-columns: minmax(0, 1fr); gap: 2px; overflow-wrap: anywhere; }
/* Text in the other direction still starts at the avatar, where the row's tools do not cover it. */
.open, .summary, p.body { text-align: left; }
.root[dir="rtl"] :is(.open, .summary, p.body) { text-align: right; }
[data-unread] .open { font-weight: 700; }
/* The title's button covers its row, so that the row is one target without nested controls. */
.open::after { content: ""; position: absolute; inset: 0; }
.open:focus-visible { outline: 0; }
.open:focus-visible::after { outline: 2px solid var(--accent); outline-offset: -2px; }
.summary, .body { color: var(--muted); font-size: 13px; white-space: pre-line; }
.message:not([data-expanded]) :is(.summary, .body) { display: -webkit-box; overflow: hidden; -webkit-box-orient: vertical; -webkit-line-clamp: 2; white-space: normal; }
.message:not([data-expanded]) .summary + .body { display: none; }
[data-expanded] .body { position: relative; }
.formatted { white-space: normal; }
.formatted :is(p, ul, ol, blockquote, pre, hr, h1, h2, h3, h4, h5, h6) { margin: 0; }
[data-expanded] .formatted > * + *, .formatted :is(li, blockquote) > * + p { margin-top: 6px; }
.formatted :is(h1, h2, h3, h4, h5, h6, strong) { color: var(--text); font-size: inherit; font-weight: 700; }
.formatted :is(ul, ol) { padding-inline-start: 22px; }
.formatted a { position: relative; color: var(--accent); text-decoration: underline; }
.formatted blockquote { padding-inline-start: 10px; border-inline-start: 3px solid var(--line); }
.formatted code { font: 12px ui-monospace, monospace; }
.formatted :is(pre, :not(pre) > code) { padding: 1px 4px; border-radius: 4px; background: var(--wash); white-space: pre-wrap; }
.formatted hr { border: 0; border-top: 1px solid var(--line); }
.formatted img { max-width: 100%; max-height: 160px; border-radius: 8px; }
.message:not([data-expanded]) .formatted img { display: none; }
.picture { width: 100%; max-height: 160px; margin-top: 6px; border-radius: 8px; object-fit: cover; }
.meta { display: flex; margin-top: 2px; color: var(--muted); font-size: 12px; white-space: nowrap; }
.sender { overflow: hidden; text-overflow: ellipsis; }
.meta > * + *::before { content: "·" / ""; margin: 0 6px; }
.urgent { color: var(--danger); font-weight: 700; }

.card { display: grid; gap: 8px; margin: 6px 0 3px; font-size: 13px; }
.card:empty { display: none; }
.card dl { display: flex; flex-wrap: wrap; gap: 6px 22px; padding: 8px 12px; border: 1px solid var(--line); border-radius: 8px; background: var(--surface); }
.card dt { color: var(--muted); font-size: 12px; }
.card dd { font-weight: 500; }
.buttons { display: flex; flex-wrap: wrap; gap: 8px; }
.buttons .button { position: relative; }
.buttons .button:first-child { border-color: transparent; background: var(--accent); color: var(--on-accent); }

.snoozing { position: relative; display: flex; flex-wrap: wrap; gap: 6px; margin-top: 6px; }
.snoozing .hint { flex-basis: 100%; }
.returns { color: var(--accent); font-size: 12px; }

.tools { position: absolute; z-index: 1; top: 7px; inset-inline-end: 10px; display: flex; padding: 1px; border: 1px solid var(--line); border-radius: 10px; background: var(--surface); box-shadow: 0 2px 6px rgb(16 18 40 / 8%); opacity: 0; }
.message:hover .tools, .message:has(:focus-visible) .tools { opacity: 1; }
@media (hover: none) {
  .tools { inset-block: auto 3px; inset-inline-end: 6px; border: 0; background: none; box-shadow: none; opacity: 1; }
  .meta { margin-top: 6px; padding-inline-end: 104px; }
  .snoozing { margin-bottom: 28px; }
}

.foot { display: grid; justify-items: center; }
.foot > .button { margin: 14px; }
.notice { display: grid; justify-items: center; gap: 6px; padding: 72px 24px; color: var(--muted); text-align: center; }
.notice svg { width: 56px; height: 56px; margin-bottom: 8px; padding: 15px; border-radius: 50%; background: var(--wash); }
.notice strong { color: var(--text); }
.spinner { width: 24px; height: 24px; margin: 88px auto; border: 2px solid var(--line); border-top-color: var(--accent); border-radius: 50%; animation: spin 800ms linear infinite; }
@keyframes spin { to { rotate: 1turn; } }

.settings { padding: 0 18px 12px; }
.settings section { margin-top: 14px; }
.settings h3 { font-size: 14px; font-weight: 700; }
.hint { color: var(--muted); font-size: 13px; }
.setting { padding: 11px 0; border-bottom: 1px solid var(--line); }
.settings section:last-child .setting:last-child { border: 0; }
.line { display: flex; align-items: center; justify-content: space-between; gap: 16px; overflow-wrap: anywhere; }
.chips, .times { display: flex; flex-wrap: wrap; gap: 6px; margin-top: 8px; }
.times { align-items: center; gap: 8px 16px; }
.problem { color: var(--danger); font-size: 13px; }
.problem:not(:empty) { margin-top: 8px; }
.times label { display: flex; align-items: center; gap: 8px; color: var(--muted); font-size: 13px; }
.times input { padding: 4px 8px; border: 1px solid var(--line); border-radius: 8px; background: none; color: var(--text); }

[role="switch"] { flex: none; width: 36px; height: 20px; margin: 0; padding: 2px; border-radius: 10px; background: color-mix(in srgb, var(--muted) 60%, var(--surface)); cursor: pointer; appearance: none; outline-offset: 2px; }
[role="switch"]::before { content: ""; display: block; width: 16px; height: 16px; border-radius: 50%; background: var(--surface); transition: translate 120ms; }
[role="switch"]:checked { background: var(--accent); }
[role="switch"]:checked::before { translate: 16px; }
[dir="rtl"] [role="switch"]:checked::before { translate: -16px; }
@media (forced-colors: active) {
  [role="switch"] { appearance: auto; }
  [role="switch"]::before { display: none; }
}
`;
