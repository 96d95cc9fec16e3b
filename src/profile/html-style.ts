import { html } from './markup.ts';

/** The tiers' colours are from Okabe and Ito's palette, which stays distinct for colour-blind readers. */
export const style = html`<style>
:root { color-scheme: light dark; --faint: light-dark(#5d6673, #9aa4b2); --line: light-dark(#dfe3e8, #333a44);
  --panel: light-dark(#f5f7f9, #1d2229) }
body { max-width: 1100px; margin: 24px auto; padding: 0 24px; font: 14px/1.45 system-ui, sans-serif;
  background: light-dark(#fff, #14171c); color: light-dark(#1b2028, #e6e9ee) }
h1 { font-size: 20px; margin: 0 0 10px }
h2 { font-size: 15px; margin: 22px 0 6px }
pre { margin: 0; padding: 10px 12px; max-height: 14em; overflow: auto; white-space: pre-wrap; background: var(--panel);
  border-radius: 6px; font-size: 12.5px }
dl { display: flex; flex-wrap: wrap; gap: 6px 40px; margin: 14px 0 4px }
dd { margin: 0; font-size: 20px; font-weight: 600 }
dt, th, small, .legend, .phases { color: var(--faint); font-size: 12.5px; font-weight: 400 }
p { margin: 4px 0 }
table { width: 100%; border-collapse: collapse }
th, td { padding: 4px 8px; border-bottom: 1px solid var(--line); text-align: right; vertical-align: top; white-space: nowrap }
.words { text-align: left; white-space: normal; overflow-wrap: anywhere }
.operator { width: 100%; padding-left: calc(8px + var(--depth) * 16px) }
small { display: block }
small i { display: inline-block; width: 5em; font-style: normal }
.time { min-width: 90px; background: linear-gradient(#56b4e955 0 0) right / var(--share) 100% no-repeat }
.chart { display: grid; grid-template-columns: max-content 1fr; gap: 3px 10px; align-items: center; font-size: 12.5px }
svg { width: 100%; height: 24px; background: var(--panel) }
svg.axis { background: none; overflow: visible }
text { fill: var(--faint); font-size: 11.5px }
line { stroke: var(--faint) }
rect { fill: var(--colour); height: 100% }
rect:hover { fill: currentColor }
.legend b { display: inline-block; width: 10px; height: 10px; margin: 0 5px 0 14px; background: var(--colour) }
.legend { text-align: right }
.interpreted { --colour: #e69f00 } .baseline { --colour: #56b4e9 } .optimized { --colour: #009e73 }
.runtime { --colour: #cc79a7 } .spill { --colour: #d55e00 } .planning { --colour: #8a94a3 }
.pipeline { --colour: var(--line); stroke: var(--faint); stroke-width: .5 }
</style>`;
