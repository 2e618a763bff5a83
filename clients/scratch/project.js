// Tug of war: whoever gets ten clicks ahead wins. docs/scratch.md explains the blocks.
import {
  and, change, equal, forever, join, less, minus, more, plus, random, resetTimer, say, set, setX,
  switchBackdrop, timer, times, variable, wait, when, whenFlagClicked, whenKeyPressed, whenSpriteClicked, whenStageClicked,
} from "./blocks.js";

const pair = {
  join: variable("☁ pair.join"),
  send: variable("☁ pair.send"),
  state: variable("☁ pair.state"),
  ahead: variable("☁ pair.ahead"),
  seat: variable("☁ pair.seat"),
  recv: variable("☁ pair.recv"),
  ticket: variable("☁ pair.ticket"),
};
const myNumber = variable("my number");
const state = variable("state");
const pulls = variable("my move");
const lead = variable("lead");

export const variables = [...Object.values(pair), myNumber, state, pulls, lead];

const queued = equal(state, 1);
const playing = equal(state, 3);
const pickNumber = set(myNumber, random(1, 1000000000));

// The timer paces this loop. A wait block would cost a second frame, which in a hidden tab is a second too many.
export const talkToServer = [
  whenFlagClicked(),
  pickNumber,
  forever(
    when(equal(pair.ticket, myNumber), [set(state, pair.state)], [set(state, 0)]),
    when(more(timer(), 0.1), [
      resetTimer(),
      when(playing, [set(pair.send, pulls)], [set(pair.join, myNumber)]),
    ]),
  ),
];

const pull = when(and(playing, and(more(lead, -10), less(lead, 10))), [change(pulls, 1)]);

const show = [
  whenFlagClicked(),
  forever(
    switchBackdrop(plus(state, 1)),
    when(playing, [set(lead, minus(pulls, pair.recv))], [set(lead, 0), set(pulls, 0)]),
    setX(times(lead, -16)),
    when(
      playing,
      [when(more(lead, 9), [say("You win!")], [when(less(lead, -9), [say("You lose!")], [say(join("Seat ", pair.seat))])])],
      [when(queued, [say(join(pair.ahead, " ahead of you"))], [say("")])],
    ),
    wait(0.03),
  ),
];

export const stageScripts = [talkToServer, [whenStageClicked(), pull], [whenKeyPressed("space"), pickNumber]];
export const knotScripts = [show, [whenSpriteClicked(), pull]];
