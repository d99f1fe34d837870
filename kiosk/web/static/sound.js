// Rising is good, falling is bad. Each note is [hertz, seconds].
const TUNES = {
  key: [[1200, 0.03]],
  place_hand: [[660, 0.1]],
  enter_pin: [[660, 0.1]],
  scanning: [[520, 0.1]],
  welcome: [[523, 0.11], [659, 0.11], [784, 0.3]],
  recorded: [[659, 0.11], [784, 0.2]],
  retry: [[494, 0.12], [494, 0.12]],
  refused: [[294, 0.22], [196, 0.45]],
  wait: [[294, 0.3]],
  out_of_service: [[220, 0.5]],
};
const VOLUME = 0.25;

const audio = new AudioContext();

export function play(name) {
  // An ordinary browser stays mute until the first touch; the screen unit's policy lifts that.
  if (audio.state !== "running") {
    audio.resume();
    if (!navigator.userActivation?.isActive) return; // or the notes would pile up, and all sound later
  }
  let start = audio.currentTime;
  for (const [frequency, seconds] of TUNES[name] ?? []) {
    const tone = new OscillatorNode(audio, { type: "triangle", frequency });
    const volume = new GainNode(audio, { gain: 0 });
    volume.gain.setTargetAtTime(VOLUME, start, 0.005);
    volume.gain.setTargetAtTime(0, start + seconds * 0.7, seconds / 10);
    tone.connect(volume).connect(audio.destination);
    tone.start(start);
    tone.stop((start += seconds) + 0.05);
  }
}
