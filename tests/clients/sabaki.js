// Drives the engine with Sabaki's own client, and prints what it saw as JSON.
const {Controller, ControllerStateTracker} = require('@sabaki/gtp')

const play = (colour, vertex) => ({name: 'play', args: [colour, vertex]})

async function main([program, ...args]) {
  const controller = new Controller(program, args)
  const tracker = new ControllerStateTracker(controller)
  const seen = {sent: []}
  controller.on('command-sent', ({command}) => seen.sent.push(command.name))
  controller.start()
  const ask = async (name, ...args) => (await controller.sendCommand({name, args})).content
  const sync = history => tracker.sync({komi: 0.5, boardsize: [9, 9], history})

  seen.commands = (await ask('list_commands')).split('\n')
  const handicap = {name: 'set_free_handicap', args: ['C3', 'G7']}
  const opening = [handicap, play('W', 'E5'), play('B', 'C7'), play('W', 'G3')]
  await sync([...opening, play('B', 'A1')])
  await sync([...opening, play('B', 'E3')])
  seen.sgf = await ask('printsgf')

  seen.analysis = []
  await controller.sendCommand({name: 'kata-analyze', args: ['W', '5', 'ownership', 'true']}, ({line}) => {
    if (line.startsWith('info ') && seen.analysis.push(line) === 2) ask('protocol_version')
  })
  await ask('param', 'max_simulations', '20')
  seen.move = (await ask('kata-genmove_analyze', 'W', '50')).split('\n').pop()
  seen.history = tracker.state.history.map(({args}) => args.join(' '))
  await controller.stop()
  console.log(JSON.stringify(seen))
}

main(process.argv.slice(2)).catch(error => {
  console.error(error)
  process.exit(1)
})
