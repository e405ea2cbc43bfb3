import { emacs, startEmacs } from "../editors/support/emacs.js";
import { until } from "../support/sandbox.js";
import { sourceText } from "./corpus.js";
import { inSandbox } from "./measure.js";

const FILE = "large.js";

/** Types near the end, where counting lines costs most. Each key goes through the command loop and a redisplay. */
const MEASURE = `
(defun bench-keystroke (key)
  (accept-process-output nil 0.02)
  (let ((start (float-time)))
    (execute-kbd-macro (vector key))
    (redisplay t)
    (* 1000 (- (float-time) start))))
(defun bench-typing ()
  (goto-char (pos-eol 95000))
  (recenter)
  (redisplay t)
  (let ((times (sort (mapcar #'bench-keystroke (apply #'concat (make-list 10 " some typed words"))) #'<)))
    (nth (/ (length times) 2) times)))`;

function medianKeystroke(start) {
  return inSandbox({ [FILE]: sourceText(100_000) }, async (box) => (await start(box)).value("(bench-typing)"));
}

async function startWithAnchors(box) {
  const editor = await emacs.start(box, FILE, { lisp: MEASURE });
  await until(async () => (await box.cliJson(["read", FILE])).source === "buffer");
  await editor.terminal.expectScreen(/^ +1:[0-9a-f]{3} /m);
  return editor;
}

/** `prepare(box, terminal)` runs before the typing. */
export function measure({ prepare }) {
  return medianKeystroke(async (box) => {
    const editor = await startWithAnchors(box);
    await prepare(box, editor.terminal);
    return editor;
  });
}

/** The median milliseconds that a keystroke costs Emacs in a 100,000-line file. The package is not byte-compiled. */
export default async function typingInEmacs() {
  return {
    withAnchors: await medianKeystroke(startWithAnchors),
    without: await medianKeystroke((box) => startEmacs(box, FILE, MEASURE)),
  };
}
