// A word of the file under each reading of its letters, for the user to pick one.

import { h } from "../lib/dom.js";
import { action, button, notice } from "../lib/ui.js";

export function encodingChoices({ encodings, doubt }, choose) {
  const choice = ({ encoding, label, example }) =>
    button(
      [h("strong", { dir: "auto" }, example), h("span.hint", label)],
      action(() => choose(encoding)),
      { title: encoding },
    );
  const question = doubt
    ? "The file does not settle how its letters are read. Which spelling is right?"
    : "If the first spelling is wrong, choose the right one.";
  return notice(
    h("div.stack", h("p", question), h("div.row", encodings.map(choice))),
    doubt ? "caution" : "info",
  );
}
