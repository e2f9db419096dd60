// Loads an installed script as its host would, plays one turn, and prints what the model would get.
// Usage: node mock_host.mjs opencode1|opencode2|pi SCRIPT PROMPT [garbled]
import { readFileSync } from "node:fs";

const [kind, path, prompt, garbled] = process.argv.slice(2);
const source = readFileSync(path).toString("base64"); // Node alone would refuse the name *.ts
const { default: plugin } = await import(`data:text/javascript;base64,${source}`);
const directory = process.cwd();
const sessionID = "c1";
const handlers = {};
const register = (name, handler) => void (handlers[name] = handler);

const hosts = {
  async opencode1() {
    Object.assign(handlers, await plugin.server({ directory }));
    const parts = [
      { type: "text", text: prompt },
      { type: "text", text: "A file's content.", synthetic: true },
      { type: "file", url: "file:///a" },
    ];
    await handlers["chat.message"]({ sessionID }, { message: {}, parts });
    const system = [];
    for (const id of [sessionID, undefined, sessionID]) {
      system.length = 0;
      await handlers["experimental.chat.system.transform"]({ sessionID: id }, { system });
    }
    for (const type of ["session.updated", "session.idle"]) {
      await handlers.event({ event: { type, properties: { sessionID } } });
    }
    return system;
  },
  async opencode2() {
    await plugin.setup({ location: { directory }, session: { hook: register } });
    await handlers.prompt({ sessionID, prompt: { text: prompt } });
    const system = [];
    await handlers.context({ sessionID, system, messages: [] });
    await handlers["experimental.idle"]({ sessionID, background: [] });
    return system.filter((part) => part.type === "text").map((part) => part.text);
  },
  async pi() {
    plugin({ on: register });
    const sessionManager = { getSessionId: () => sessionID, getSessionFile: () => "/log.jsonl" };
    const ctx = { cwd: directory, sessionManager };
    await handlers.session_start({ reason: "startup" }, ctx);
    const result = await handlers.before_agent_start({ prompt }, ctx);
    await handlers.agent_end({}, ctx);
    return result ? [result.message.content] : [];
  },
};

const texts = await hosts[kind]();
if (garbled) for (const handler of Object.values(handlers)) await handler(null);
console.log(JSON.stringify(texts.join("\n\n")));
