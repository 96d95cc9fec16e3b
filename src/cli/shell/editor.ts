import { createInterface, emitKeypressEvents, type Interface, type Key } from 'node:readline';
import { PassThrough } from 'node:stream';
import type { Completer } from './completion.ts';
import { BREAK, HISTORY_SIZE, HistoryFile } from './history.ts';
import { Screen } from './screen.ts';
import { isComplete } from './syntax.ts';

type Keystroke = readonly [text: string | undefined, key: Key];

const END_OF_INPUT: Keystroke = [undefined, { name: 'end-of-input' }];
const chord = ({ ctrl, meta, name = '' }: Key) => (ctrl ? 'ctrl-' : meta ? 'alt-' : '') + name;

/** In this mode the terminal marks pasted text, whose tabs and line breaks are then not taken as keys. */
function setEditingMode(on: boolean): void {
  if (process.stdin.readable) process.stdin.setRawMode(on);
  process.stderr.write(`\x1b[?2004${on ? 'h' : 'l'}`);
}

/**
 * Reads entries of several lines from the terminal. Node's readline holds the text and knows the usual keys, but draws
 * nothing: it has no public way to colour a line or to start another.
 */
export class Editor implements Disposable {
  /** While this is set, Ctrl-C calls it. Other keys wait for the next `read`. */
  onInterrupt: (() => void) | undefined;
  private readonly screen = new Screen();
  private readonly file = new HistoryFile();
  private readonly complete: Completer;
  private readonly model: Interface & { cursor: number };
  private keys: Keystroke[] = [];
  private onKey: (() => void) | undefined;
  private pasted: string | undefined;

  constructor(complete: Completer) {
    this.complete = complete;
    const history = this.file.read();
    this.model = createInterface({ input: new PassThrough(), terminal: true, history, historySize: HISTORY_SIZE });
    emitKeypressEvents(process.stdin);
    process.stdin.on('keypress', (text, key) => this.receive([text, key]));
    process.stdin.on('end', () => this.receive(END_OF_INPUT));
    process.stderr.on('resize', () => this.onKey?.());
    process.on('exit', () => setEditingMode(false));
    setEditingMode(true);
  }

  [Symbol.dispose](): void {
    process.stdin.pause();
  }

  /** The next entry, or undefined once the user has left. */
  async read(): Promise<string | undefined> {
    for (;;) {
      while (this.keys.length === 0) {
        this.screen.draw(this.text, this.model.cursor);
        await new Promise<void>((resolve) => {
          this.onKey = resolve;
        });
      }
      const [text, key] = this.keys.shift() as Keystroke;
      if (key === END_OF_INPUT[1] || (chord(key) === 'ctrl-d' && this.text === '')) {
        this.screen.leave(this.text);
        return undefined;
      }
      const isEnter = chord(key) === 'return' || chord(key) === 'enter';
      if (isEnter && isComplete(this.text)) return this.submit();
      await this.press(text, isEnter ? 'alt-return' : chord(key), key);
    }
  }

  private get text(): string {
    return this.model.line.replaceAll(BREAK, '\n');
  }

  private receive([text, key]: Keystroke): void {
    if (key.name === 'paste-start') this.pasted = '';
    else if (key.name === 'paste-end') {
      this.keys.push([this.pasted, { name: 'paste' }]);
      this.pasted = undefined;
    } else if (this.pasted !== undefined) this.pasted += key.sequence ?? '';
    else if (chord(key) === 'ctrl-c' && this.onInterrupt) {
      this.keys = [];
      this.onInterrupt();
    } else this.keys.push([text, key]);
    if (this.keys.length > 0) this.onKey?.();
  }

  private async press(text: string | undefined, name: string, key: Key): Promise<void> {
    switch (name) {
      case 'alt-return':
        return this.insert('\n');
      case 'paste':
        return this.insert(text ?? '');
      case 'tab':
        return this.completeWord();
      case 'ctrl-c':
        this.screen.leave(this.text, '^C');
        this.model.cursor = 0;
        this.model.write(null, { ctrl: true, name: 'k' });
        // Enter on an empty line also takes the place in the history back to its end.
        return this.model.write(null, { name: 'return' });
      case 'ctrl-l':
        return this.screen.clear();
      case 'ctrl-z':
        this.screen.leave(this.text);
        setEditingMode(false);
        process.kill(process.pid, 'SIGTSTP');
        return setEditingMode(true);
      default:
        if (!this.moveAmongLines(name)) this.model.write(text ?? null, key);
    }
  }

  private insert(text: string): void {
    this.model.write(text.replace(/\r\n?|[\n\u2028\u2029]/g, BREAK));
  }

  private submit(): string {
    const { text } = this;
    this.screen.leave(text);
    if (text.trim()) this.file.add(this.model.line);
    this.model.write(null, { name: 'return' });
    return text;
  }

  /** Gives false where the key means nothing within the entry, as Up on its first line, and so is readline's. */
  private moveAmongLines(name: string): boolean {
    const { text, model } = this;
    const startOf = (at: number) => (at === 0 ? 0 : text.lastIndexOf('\n', at - 1) + 1);
    const endOf = (at: number) => `${text}\n`.indexOf('\n', at);
    const [start, end] = [startOf(model.cursor), endOf(model.cursor)];
    const sameColumnFrom = (from: number) => {
      const at = Math.min(from + model.cursor - start, endOf(from));
      return text.slice(from, at).isWellFormed() ? at : at - 1;
    };
    if (name === 'home' || name === 'ctrl-a') model.cursor = start;
    else if (name === 'end' || name === 'ctrl-e') model.cursor = end;
    // From the very end, Up goes on through the history, and does not stop at each line of each entry.
    else if (name === 'up' && start > 0 && !this.isBrowsing) model.cursor = sameColumnFrom(startOf(start - 1));
    else if (name === 'down' && end < text.length) model.cursor = sameColumnFrom(end + 1);
    else return false;
    return true;
  }

  private get isBrowsing(): boolean {
    return this.model.cursor === this.model.line.length && isComplete(this.text);
  }

  private async completeWord(): Promise<void> {
    const { text, model } = this;
    const { start, choices } = await this.complete(text, model.cursor);
    if (choices.length === 0) return;
    const common = choices.reduce((prefix, choice) => {
      let length = 0;
      while (length < prefix.length && prefix[length].toLowerCase() === choice[length]?.toLowerCase()) length++;
      return prefix.slice(0, length);
    });
    if (choices.length === 1 || common.length > model.cursor - start) {
      while (model.cursor > start) model.write(null, { name: 'backspace' });
      return this.insert(common);
    }
    this.screen.leave(text);
    this.screen.list(choices);
  }
}
