// Hands Kairos's asks to OpenCode 1. Written by `kairos connect opencode`; `kairos disconnect
// opencode` removes it. It reads one folder, and does nothing while Kairos is stopped.
import fs from "node:fs"

const MAILBOX = "__MAILBOX__"
const ADDRESS = `opencode-${process.pid}`
const LEASE_MS = 5 * 60_000
const KEEP_MS = 30 * 86_400_000

const age = (name) => Date.now() - fs.statSync(`${MAILBOX}/${name}`).mtimeMs

// Nothing that goes wrong here may fail one of the agent's steps.
const quietly = (work) => async (...args) => {
  try {
    await work(...args)
  } catch {}
}

const server = async ({ client }) => {
  // The user's latest message in a conversation of their own, as opposed to a subagent's.
  let latest
  let reported
  const running = new Set()

  const report = (state) => {
    const line = `${state} ${latest?.sessionID ?? ""}\n`
    if (line !== reported) fs.writeFileSync(`${MAILBOX}/${ADDRESS}.state`, line)
    reported = line
  }

  // While a step runs, the ask stays in the mailbox, where Kairos can still take it back.
  const deliver = quietly(async () => {
    if (!latest || running.size) return
    const isLetter = (name) => name.startsWith(`${ADDRESS}.`) && name.endsWith(".ask")
    const name = fs.readdirSync(MAILBOX).find((name) => isLetter(name) && age(name) < LEASE_MS)
    if (!name) return
    const text = JSON.parse(fs.readFileSync(`${MAILBOX}/${name}`, "utf8"))
    fs.unlinkSync(`${MAILBOX}/${name}`)
    // Without its agent, a conversation in Plan mode would answer with Build's permissions.
    const { sessionID, agent, model } = latest
    const body = { agent, model, variant: model.variant, parts: [{ type: "text", text }] }
    await client.session.promptAsync({ path: { id: sessionID }, body })
  })

  await quietly(() => {
    report("idle")
    for (const name of fs.readdirSync(MAILBOX)) {
      if (/\.(state|ask)$/.test(name) && age(name) > KEEP_MS) fs.unlinkSync(`${MAILBOX}/${name}`)
    }
  })()
  const timer = setInterval(deliver, 1000)
  timer.unref?.()

  return {
    dispose: async () => clearInterval(timer),
    "chat.message": quietly(async (_, { message }) => {
      if (message.sessionID !== latest?.sessionID) {
        const { data } = await client.session.get({ path: { id: message.sessionID } })
        if (data.parentID) return
        running.clear()
      }
      latest = message
      report("busy")
    }),
    event: quietly(async ({ event: { type, properties } }) => {
      const about = properties.sessionID ?? properties.part?.sessionID
      if (!latest || about !== latest.sessionID) return
      if (type === "session.idle") {
        running.clear()
        report("idle")
      } else if (type === "permission.asked" || type === "question.asked") {
        report("prompt")
      } else if (/^(permission|question)\.(replied|rejected)$/.test(type)) {
        report("busy")
      } else if (type === "message.updated" && properties.info.role === "user") {
        // OpenCode itself can change the agent, as when a plan is accepted.
        if (properties.info.time.created >= latest.time.created) latest = properties.info
      } else if (type === "message.part.updated" && properties.part.type === "tool") {
        const { callID, state } = properties.part
        if (["pending", "running"].includes(state.status)) running.add(callID)
        else if (running.delete(callID)) await deliver()
      }
    }),
  }
}

// Version 2 reads the same folder, needs no plugin, and calls `setup` in place of `server`.
export default { id: "kairos", server, setup() {} }
