// Each request as the curl call that does the same, and the strip that shows the latest ones.

import { $, fill, h } from "./dom.js";
import { snippet } from "./ui.js";

const KEPT = 20;

const quote = (word) => (/^[\w@%+=:,./-]+$/.test(word) ? word : `'${word.replaceAll("'", "'\\''")}'`);

function formArguments(name, value) {
  // -F reads @, < and ; in a value as syntax, so a file's name is quoted for curl and text is sent literally.
  if (!(value instanceof File)) return `--form-string ${quote(`${name}=${value}`)}`;
  const path = /^[\w.-]+$/.test(value.name) ? value.name : `"${value.name.replace(/["\\]/g, "\\$&")}"`;
  return `-F ${quote(`${name}=@${path}`)}`;
}

export function curl({ method, url, json, form, output }) {
  const implied = method === (json || form ? "POST" : "GET");
  return [
    `curl ${implied ? "" : `-X ${method} `}${quote(location.origin + url)}`,
    '-H "Authorization: Bearer $TOKEN"',
    json && `-H 'Content-Type: application/json' -d ${quote(JSON.stringify(json))}`,
    ...Object.entries(form ?? {}).map(([name, value]) => formArguments(name, value)),
    output && `--fail -o ${quote(output)}`,
  ]
    .filter(Boolean)
    .join(" \\\n  ");
}

// Kept for the tab's lifetime, because many actions lead to another page.
const calls = () => JSON.parse(sessionStorage.getItem("calls") ?? "[]");

export function showCalls() {
  const list = calls();
  if (!list.length || !$("#calls")) return;
  $("#last-call").textContent = `${list[0].title}: ${list[0].command.split(" \\\n")[0]}`;
  fill(
    $("#calls"),
    list.map(({ title, command }) => h("div.stack.tight", h("strong", title), snippet(command))),
  );
}

export function record(title, request) {
  const command = curl(request);
  const list = [{ title, command }, ...calls().filter((call) => call.command !== command)];
  sessionStorage.setItem("calls", JSON.stringify(list.slice(0, KEPT)));
  showCalls();
}
