import { outlineOf } from "../../server/code/syntax/outline.ts";
import { symbolSpans } from "../../server/code/syntax/symbols.ts";
import { Lines } from "../../server/text/lines.ts";

/**
 * The first column says whether an outline has the line (">"). Each name maps to its lines, as "first-last".
 */
const SAMPLES = [
  [
    "a.js",
    `>exports.handler = function () {
   function inner() {}
>};
>module.exports = {
   limit: 1,
>  run() {
     go();
>  },
   // Stops.
>  stop: async () => {
     go();
>  },
>};
 /** Looks. */
 
>View.prototype.lookup = function find() {
   const local = 1;
>};
>const { a, b: c } = require("x");
 for (let i = 0; i < 1; i++) go();`,
    {
      handler: "1-3",
      inner: "2",
      "exports.run": "6-8",
      stop: "9-12",
      "View.lookup": "14-18",
      "View.prototype.lookup": "14-18",
      find: "14-18",
      c: "19",
    },
  ],
  [
    "a.js",
    ` (function (root, factory) {
   factory(root);
 })(this, function () {
>  var VERSION = 1;
>  function parse() {
     go();
>  }
 });
 (function () {
>  function format() {}
 }).call(this);
 $(function () {
   var local = 1;
>  function ready() {}
 });`,
    { VERSION: "4", parse: "5-7", format: "10", ready: "14" },
  ],
  [
    "a.jsx",
    `>describe("a cart", () => {
   let cart;
>  test("adds up", () => {
     function helper() {}
>  });
>});
>export default memo(function Cart() {
   const onClick = useCallback(() => {
   }, []);
>});`,
    { "adds up": "3-5", "a cart.adds up": "3-5", Cart: "7-10", default: "7-10", "Cart.onClick": "8-9" },
  ],
  [
    "flow.js",
    `>type Props = {| +key: ?string |};
>class Block extends Component<Props> {
>  find(event: Event<>): ?Node {
     go();
>  }
>}`,
    { Props: "1", "Block.find": "3-5" },
  ],
  [
    "a.ts",
    ` go(); // Not about parse.
>export function parse(a: 1): void;
 /** The other. */
>export function parse(a: 2): void;
>export function parse(a) {
   const run = () => {};
>}
 // A command.
>@Injectable()
>export class Command<T> {
>  @Input() @Other() name;
>  size = 1;
   /** Runs. */
>  @log({
   })
   // Why.
   @memo
>  run() {
>  }
>  #hide() {}
>}
>interface Runner {
   walk(): void;
>}`,
    {
      parse: "2-7",
      Command: "8-21",
      size: "12",
      run: "13-19",
      "Command<T>.run()": "13-19",
      "parse.run": "6",
      "Command.#hide": "20",
      "Runner.walk": "23",
    },
  ],
  [
    "a.py",
    `>LIMIT = 3
>class A:
     # The first.
>    @property
>    def x(self):
>        return 1
>    @x.setter
>    async def x(self, value):
         y = 1
>        pass
 with lock:
>    def f(): pass`,
    { LIMIT: "1", "A.x": "3-10", f: "12" },
  ],
  [
    "a.go",
    ` package a
 // Run runs.
>func (c *Command[T]) Run() {
 	var local int
>}
>func Run() {}
>const (
 	// A is first.
 	A = iota
>)
>type Command struct {
 	Run func()
>}`,
    { "Command.Run": "2-5", "(*Command).Run": "2-5", Run: "2-6", A: "8-9", Command: "11-13" },
  ],
  [
    "a.rs",
    ` /// A list.
 #[derive(Debug)]
>struct List<T>(T);
>impl<T> fmt::Display for List<T> {
     /// Shows.
>    fn fmt(&self) {
>    }
>}
 cfg_net! {
>    pub fn connect() {}
 }`,
    { List: "1-3", "List::fmt": "5-7", "Display.fmt": "5-7", connect: "10" },
  ],
  [
    "A.java",
    `>enum A {
   X;
   /** One. */
>  @Deprecated
>  void m() {
     run(() -> { class Local {} });
>  }
>  void m(int a) {}
>}`,
    { "A#m": "3-8", X: "2" },
  ],
  [
    "a.h",
    ` QT_BEGIN_NAMESPACE
>class API Table : public Base {
   Q_OBJECT
  public slots:
   // Locks.
>  void lock() const ACQUIRES(mutex) {
     int local;
>  }
>  bool operator<(Table& other);
>};
>template <class T>
>T* Table::get() {
>}
>typedef struct {
>  int (*call)(void);
>} Handle;
 #ifdef WIDE
>int open(long a) {
 #else
 int open(int a) {
 #endif
>}
>TEST(Table, Locks) {
>}
>Z_EXTERN int WINAPI pack OF((int a));`,
    {
      Table: "2-10",
      "Table::lock": "5-8",
      "Table::operator<": "9",
      "Table.get": "11-13",
      Handle: "14-16",
      open: "18-22",
      "Table.Locks": "23-24",
      pack: "25",
    },
  ],
  [
    "a.cs",
    ` namespace App;
 #if NET
>class A
 #if SPANS
   : I
 #endif
 {
 #if SPANS
   /// <summary>New.</summary>
>  [Pure]
>  void M() {
>  }
 #else
>  void M() {}
 #endif
>  public event Action E { add {} remove {} }
>}
 #endif`,
    { A: "3-17", "A.M": "9-12 14", E: "16" },
  ],
  [
    "a.rb",
    `>module M
>  class A
     # Hidden.
>    private def hide
       1
>    end
     attr_reader :size
>    def self.build = new
>    def []=(key, value) end
     included do
>      def empty?; end
     end
>    define_method(:go) do
>    end
>  end
>end`,
    { "M::A#hide": "3-6", size: "7", "A.build": "8", "A#[]=": "9", "empty?": "11", go: "13-14" },
  ],
  [
    "a.php",
    ` <?php
>enum Suit: string {
   case Hearts = "H";
   /** A colour. */
>  #[Pure]
>  public function colour() {
     return 1;
>  }
>}
 if (!function_exists("f")) {
>  function f() {}
 }`,
    { "Suit::colour": "4-8", Hearts: "3", f: "11" },
  ],
  ["a.sh", ` #!/bin/sh\n>f() { :; }\n if a; then\n   # Why.\n>  function g {\n     :\n>  }\n fi`, { f: "2", g: "4-7" }],
];

const linesOf = (text) => Lines.ofFile(Buffer.from(text));
const described = (spans) => spans.map(({ start, end }) => (end - start > 1 ? `${start}-${end - 1}` : start)).join(" ");

describe.each(SAMPLES)("sample %#, %s", (name, sample, symbols) => {
  const source = sample.replaceAll(/^./gm, "");

  test("has its outline", async () => {
    const spans = await outlineOf(name, linesOf(source));
    const mark = (line) => (spans.some(({ start, end }) => start <= line && line < end) ? ">" : " ");
    expect(
      source
        .split("\n")
        .map((text, i) => mark(i + 1) + text)
        .join("\n"),
    ).toBe(sample);
  });

  test.each([
    ["LF", `${source}\n`],
    ["CRLF and a BOM", `\ufeff${source.replaceAll("\n", "\r\n")}`],
  ])("has its symbols, with %s", async (_, text) => {
    const found = {};
    for (const symbol of Object.keys(symbols))
      found[symbol] = await symbolSpans(name, linesOf(text), [symbol]).then(described, ({ code }) => code);
    expect(found).toEqual(symbols);
  });
});

describe("a name that fits nothing", () => {
  const lines = linesOf("class Command {\n  run() {\n    const local = 1;\n  }\n}\nfunction parseArguments() {}\n");

  test.each([
    ["Comand", 'Did you mean "Command"?'],
    ["Other.run", 'Did you mean "Command.run"?'],
    ["RUN", 'Did you mean "Command.run"?'],
    ["parse", 'Did you mean "parseArguments"?'],
    ["local", '"local". Read with outline'],
    ["", '"". Read with outline'],
  ])("such as %j is refused, with %s", async (name, hint) => {
    await expect(symbolSpans("a.ts", lines, ["run", name])).rejects.toMatchObject({
      code: "E_NO_MATCH",
      message: expect.stringContaining(hint),
    });
  });
});

test("symbols of an unsupported language say so", async () => {
  await expect(symbolSpans("a.txt", linesOf("a\n"), ["a"])).rejects.toMatchObject({ code: "E_UNSUPPORTED" });
});
