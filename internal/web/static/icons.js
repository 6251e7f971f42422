// Each icon is one stroked path on a grid of 24.
import { svg } from "./dom.js";

const paths = {
  overview: "M4 4h7v9H4zM15 4h5v5h-5zM15 13h5v7h-5zM4 17h7v3H4z",
  chat: "M4 6a2 2 0 0 1 2-2h12a2 2 0 0 1 2 2v8a2 2 0 0 1-2 2H9l-5 4z",
  conversations: "M3.5 12a8.5 8.5 0 1 0 2.5-6L3.5 8.5M3.5 4v4.5H8M12 8v4.5l3 1.5",
  board: "M4 4h4v16H4zM10 4h4v10h-4zM16 4h4v13h-4z",
  cron: "M4 6h16v14H4zM4 10.5h16M8 3.5V7M16 3.5V7",
  skills: "M12 3.5 21 8l-9 4.5L3 8zM3 12.2l9 4.5 9-4.5M3 16.4l9 4.5 9-4.5",
  proposals: "M6 3h8l5 5v13H6zM12.5 8.5v5M10 11h5M10 17h5",
  evolution: "M3 19h5v-5h5V9h7M17 5.5 20.5 9 17 12.5",
  memory: "M6 4h12v17l-6-4-6 4z",
  context: "M12 3.5a8.5 8.5 0 1 0 8.5 8.5H12zM15.5 4.2a8.5 8.5 0 0 1 4.3 4.3h-4.3z",
  usage: "M5 20v-7M12 20V4M19 20V9",
  search: "M11 4a7 7 0 1 0 0 14 7 7 0 0 0 0-14zM20.5 20.5 16 16",
  plus: "M12 5v14M5 12h14",
  check: "m5 12.5 4.5 4.5L19 7.5",
  cross: "M6 6l12 12M18 6 6 18",
  warning: "M12 4 21.5 20h-19zM12 10v4.5M12 17.3v.2",
  back: "m14.5 6-6 6 6 6",
  next: "m9.5 6 6 6-6 6",
  send: "M12 19V5M6 11l6-6 6 6",
  stop: "M7 7h10v10H7z",
  move: "M4 8h15M15.5 4.5 19 8l-3.5 3.5M20 16H5M8.5 12.5 5 16l3.5 3.5",
  menu: "M4 7h16M4 12h16M4 17h16",
  theme: "M20 14A8.2 8.2 0 0 1 10 4a8.2 8.2 0 1 0 10 10z",
  leave: "M10 4H5v16h5M10 12h10M16 8l4 4-4 4",
  copy: "M9 9h11v11H9zM5 15H4V4h11v1",
  trash: "M4 7h16M9 7V4h6v3M6.5 7l1 13h9l1-13",
  edit: "m4 20 1-4.5L16.5 4 20 7.5 8.5 19z",
  braces: "M9 4C5 4 8 12 4 12c4 0 1 8 5 8M15 4c4 0 1 8 5 8-4 0-1 8-5 8",
};

/** @typedef {keyof typeof paths} IconName */

/** @param {IconName} name */
export const icon = (name) => svg("svg", { class: "icon", viewBox: "0 0 24 24", "aria-hidden": "true" }, svg("path", { d: paths[name] }));
