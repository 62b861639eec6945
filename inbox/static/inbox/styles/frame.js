// The theme, the bell, and the panel's frame. A page's --notify-* variables outrank the app's brand.

export default /* css */ `
:host { display: inline-block; color-scheme: light dark; }
:host([theme="light"]) { color-scheme: light; }
:host([theme="dark"]) { color-scheme: dark; }
:host([inline]) { display: block; }
:host([hidden]), [hidden] { display: none !important; }

.root {
  --accent: var(--notify-accent, var(--brand-accent, light-dark(#4f46e5, #a5a6ff)));
  --on-accent: var(--notify-on-accent, var(--brand-on-accent, light-dark(#fff, #17163a)));
  --surface: var(--notify-background, light-dark(#fff, #1b1c22));
  --text: var(--notify-text, light-dark(#181a22, #f1f2f6));
  --muted: var(--notify-muted, light-dark(#5f6575, #a2a7b6));
  --line: var(--notify-border, light-dark(#e6e8ee, #30323c));
  --danger: var(--notify-badge, light-dark(#d92d3f, #ff7b86));
  --radius: var(--notify-radius, 14px);
  --wash: color-mix(in srgb, var(--text) 5%, var(--surface));
  --tint: color-mix(in srgb, var(--accent) 12%, var(--surface));
  position: relative;
  font: 400 14px/1.45 var(--notify-font, system-ui, -apple-system, "Segoe UI", "PingFang SC", "Noto Sans CJK SC", sans-serif);
  text-align: start;
}

* { box-sizing: border-box; }
h2, h3, p, ul, dl, dd { margin: 0; padding: 0; }
button, input { font: inherit; color: inherit; }
button { padding: 0; border: 0; background: none; cursor: pointer; }
svg { flex: none; width: 18px; height: 18px; fill: none; stroke: currentColor; stroke-width: 1.7; stroke-linecap: round; stroke-linejoin: round; }
:focus-visible { outline: 2px solid var(--accent); outline-offset: -2px; }
[tabindex="-1"]:not(button):focus-visible { outline: 0; }
.spoken { position: absolute; width: 1px; height: 1px; overflow: hidden; clip-path: inset(50%); white-space: nowrap; }

.bell { position: relative; display: grid; place-items: center; width: 40px; height: 40px; border-radius: 50%; }
.bell svg { width: 23px; height: 23px; }
.bell:hover, .bell[aria-expanded="true"] { background: color-mix(in srgb, currentColor 9%, transparent); }
.badge {
  position: absolute; top: 0; inset-inline-start: 21px; min-width: 18px; padding: 0 5px; border-radius: 9px;
  background: var(--danger); color: light-dark(#fff, #2b070b); font-size: 11px; font-weight: 700; line-height: 18px;
}
.bell[data-offline] .badge { background: var(--muted); color: var(--surface); }
.bell[data-offline]::after { content: ""; position: absolute; bottom: 5px; inset-inline-end: 5px; width: 6px; height: 6px; border: 2px solid var(--muted); border-radius: 50%; background: var(--surface); }

.panel {
  position: absolute; z-index: var(--notify-z-index); inset: var(--panel-top) auto auto var(--panel-left);
  display: flex; flex-direction: column; overflow: hidden; margin: 0; padding: 0;
  max-width: calc(100vw - 16px); max-height: var(--panel-room);
  width: var(--notify-width, 420px); height: var(--notify-height, min(640px, 100dvh - 88px));
  border: 1px solid var(--line); border-radius: var(--radius); background: var(--surface); color: var(--text);
  box-shadow: 0 18px 50px -12px rgb(16 18 40 / 28%), 0 3px 10px rgb(16 18 40 / 6%);
  animation: appear 140ms ease-out;
}
.panel[popover] { position: fixed; }
@keyframes appear { from { opacity: 0; translate: 0 -6px; } }

header { display: flex; align-items: center; gap: 2px; padding-block: 12px 6px; padding-inline: 18px 12px; }
header:has(.back) { padding-inline-start: 8px; }
[dir="rtl"] .back svg { scale: -1 1; }
.logo { max-width: 96px; max-height: 24px; margin-inline-end: 8px; padding: 2px 4px; border-radius: 5px; background: light-dark(transparent, #fff); box-sizing: content-box; }
h2 { flex: 1; min-width: 0; overflow-wrap: anywhere; hyphens: auto; font-size: 17px; font-weight: 700; letter-spacing: -0.01em; }
.tool { display: grid; flex: none; place-items: center; width: 32px; height: 32px; border-radius: 8px; color: var(--muted); }
.tool:hover { background: var(--wash); color: var(--text); }
.tool.delete:hover { color: var(--danger); }
.tool.close { display: none; }

.offline { display: flex; flex: none; align-items: center; justify-content: space-between; gap: 12px; margin: 2px 16px 6px; padding: 6px 12px; border-radius: 8px; background: var(--wash); font-size: 13px; }
.offline .button { flex: none; }

.tabs { display: flex; flex: none; flex-wrap: wrap; gap: 0 4px; max-height: 30%; padding: 0 10px; overflow-y: auto; box-shadow: inset 0 -1px var(--line); scrollbar-width: thin; }
[role="tab"] { display: flex; align-items: center; gap: 6px; padding: 8px 8px 10px; border-bottom: 2px solid transparent; color: var(--muted); font-weight: 500; overflow-wrap: anywhere; }
[role="tab"]:hover { color: var(--text); }
[role="tab"][aria-selected="true"] { border-color: var(--accent); color: var(--text); }
.count { flex: none; min-width: 19px; padding: 0 6px; border-radius: 10px; background: var(--wash); font-size: 11px; font-weight: 700; line-height: 19px; }
[aria-selected="true"] .count { background: var(--accent); color: var(--on-accent); }

.filters { display: flex; align-items: center; gap: 8px; padding: 10px 16px; border-bottom: 1px solid var(--line); }
.searchbox { display: flex; flex: 1; align-items: center; gap: 7px; height: 32px; padding: 0 10px; border-radius: 8px; background: var(--wash); color: var(--muted); }
.searchbox svg { width: 16px; height: 16px; }
.searchbox input { flex: 1; width: 0; padding: 0; border: 0; outline: 0; background: none; color: var(--text); }
.searchbox input::placeholder { color: var(--muted); }
.searchbox:focus-within, .chip:has(:focus-visible) { outline: 2px solid var(--accent); }

.chip { position: relative; padding: 4px 12px; border: 1px solid var(--line); border-radius: 16px; color: var(--muted); font-size: 13px; white-space: nowrap; }
.chip input { position: absolute; inset: 0; width: 100%; height: 100%; margin: 0; opacity: 0; cursor: pointer; }
.chip:has(:checked) { border-color: transparent; background: var(--tint); color: var(--accent); }
.chip:has(:checked)::before { content: "✓ " / ""; }

.button { padding: 5px 13px; border: 1px solid var(--line); border-radius: 8px; background: var(--surface); color: var(--text); font-size: 13px; font-weight: 500; }
.button:hover { background: var(--wash); }
.button:disabled { cursor: default; opacity: 0.5; }

.view { display: flex; flex: 1; min-height: 0; }
.scroller { position: relative; display: block; flex: 1; min-width: 0; overflow-y: auto; overscroll-behavior: contain; scrollbar-width: thin; }
.toast { position: absolute; inset: auto 16px 16px; z-index: 2; border-radius: 10px; background: var(--text); color: var(--surface); }
.toast:not(:empty) { display: flex; align-items: center; justify-content: space-between; gap: 12px; padding: 10px 14px; }
.toast button { flex: none; margin: -8px; padding: 8px; outline-color: currentColor; font-weight: 700; text-decoration: underline; }

@media (max-width: 520px) {
  :host(:not([inline])) .panel { position: fixed; inset: 0; width: auto; height: auto; max-width: none; max-height: none; border: 0; border-radius: 0; }
  :host(:not([inline])) .tool.close { display: grid; }
  header .tool { width: 36px; height: 40px; }
  /* Below 16px, iOS zooms in on a focused field. */
  .searchbox input { font-size: 16px; }
}

@media (max-width: 420px) {
  header { gap: 0; padding-inline: 14px 6px; }
  header .tool { width: 32px; }
  h2 { font-size: 15px; }
}

:host([inline]) .bell { display: none; }
:host([inline]) .panel { position: relative; inset: auto; z-index: auto; width: var(--notify-width, 100%); max-width: none; max-height: none; box-shadow: none; animation: none; }

@media (prefers-reduced-motion: reduce) { .panel { animation: none; } }
`;
