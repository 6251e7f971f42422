// The JSON of internal/app/dashboard_*.go, for the scripts' JSDoc. Times are RFC 3339, but the board's are Unix seconds.
declare namespace Api {
  type Tier = "core" | "recommended" | "experimental" | "quarantined";
  type Page<T> = { items: T[]; first: number; size: number; total: number };
  type Done = { said: string; news?: string[] };
  type Identity = { profile: string; model: string; workspace: string };
  type Usage = { input_tokens: number; output_tokens: number; cache_read_tokens: number; cost_usd: number };
  type UsageRow = Usage & { name: string; calls: number; unpriced_calls: number; seconds: number };
  type UsageReport = { total: UsageRow; by_day: UsageRow[]; by_model: UsageRow[]; by_role: UsageRow[]; by_layer: UsageRow[] };
  type Part = { name: string; bytes: number; low_signal?: boolean };
  type Context = { total_bytes: number; parts: Part[]; estimated_tokens: number; window: number; low_signal_bytes: number; advice: string[] };

  type Skill = {
    name: string; id: string; description: string; category: string; owner: string; tier: Tier; stale: boolean; pinned: boolean;
    loads: number; execution_count: number; success_rate: number | null; consistency_score: number | null; last_verified_at: string | null;
    model_created: boolean; proposals: number; recent: boolean[]; daily_loads: number[];
  };
  type Shelf = Page<Skill> & { tiers: Record<Tier, number>; use: { least: number; skills: number }[]; daily_loads: number[]; problems: string[] };
  type Point = { time: string; pass: boolean; rate: number; lower: number; upper: number };
  type Evidence = { kind: string; outcome: string; time: string; conversation: string; line: number | null; detail: string; discounted?: string };
  type Change = { time: string; live: boolean; name: string; id: string; version?: string; change: string; by: string; reason?: string; source?: string };
  type SkillStory = Skill & {
    version: string; reason: string; next: string; stale_reason: string; approved: boolean; rejected: boolean; check: string; trials: string;
    curve: Point[]; evidence: Evidence[]; log: Change[]; body: string; source: string;
  };
  type Proposal = {
    number: number; id: string; skill: string; tier: Tier; by: string; time: string; reason: string; conversation: string;
    archives: string[]; diff: string; problem?: string;
  };

  type Spend = { rollouts: number; usd: number };
  type EvolutionSummary = { run: string; name: string; started?: string; status: string; cause: string; reason: string; landed: boolean; proposal?: number; spent: Spend };
  type Arm = { passes: number; cases: number; steps: number; tokens: number };
  type Paired = { wins: number; losses: number; p: number };
  type Test = { no_skill: Arm; old: Arm; new: Arm; new_vs_old: Paired; new_vs_no_skill: Paired; old_vs_no_skill: Paired };
  type Evolution = EvolutionSummary & {
    budget: Spend; tokens: number; split?: { train: string[]; validation: string[]; test: string[] }; steps: string[]; diff: string; test: Test | null;
    lineage: { version: string; parents: number[]; section?: string; validation_passes: number; finalist: boolean }[];
    curve: { rollouts: number; best: number }[];
  };

  type Conversation = { id: string; purpose: string; parent?: string; owner?: { person: string }; folder: string; title: string; started: string; updated: string; turns: number };
  type Hit = { conversation: string; title: string; seq: number; time: string; speaker: string; excerpt: string };
  type Step = {
    seq: number; time: string; kind: string; speaker?: string; text?: string; cut?: boolean; undone?: boolean; status?: string;
    tool?: string; call_id?: string; gist?: string; aside?: string; diff?: string; ms?: number; steps?: number; usage?: Usage; notices?: string[];
    skills?: { action: string; name: string; id: string; tier?: string }[]; subagents?: { name: string; conversation: string }[]; result?: Step;
  };
  type Trace = Page<Step> & { conversation: Conversation; continuable: boolean; usage: Usage };
  type Approval = { request_id: string; tool: string; command: string; description: string };
  type RunEvent =
    | { event: "message.delta"; delta: string }
    | { event: "tool.started"; tool: string; call_id: string; preview: string }
    | ({ event: "approval.request" } & Approval)
    | { event: "approval.responded" | "approval.expired"; request_id: string }
    | { event: "run.completed" | "run.failed" | "run.cancelled"; error?: string; pending_steer?: string }
    | { event: "run.stopping" | "run.steered" | "tool.completed" | "reasoning.available" | "events.dropped" };

  type Memory = { id?: number; text: string; kind: string; status: string; note?: string; date?: string };
  type MemoryStory = Memory & { history: Memory[] | null; evidence: { conversation: string; entry: number; time: string; speaker: string; text: string }[] };
  type Directive = { id: string; text: string; deny: string[] | null; added: string; removed?: string };
  type Question = { id: number; stands: string; observed: string; directive?: string };
  type Memories = Page<Memory> & { directives: Directive[]; questions: Question[]; warnings: string[] };

  type Job = {
    id: string; name: string; schedule: string; timezone: string; prompt?: string; script?: string; enabled: boolean; finished?: boolean;
    hold?: string; next_due?: string; problem?: string; running?: boolean; failures?: number; recent: string[];
  };
  type JobRun = {
    job: string; name: string; run: number; status: string; started: string; ms?: number; late?: boolean; conversation?: string; usage?: Usage;
    reason?: string; output?: string; notices?: string[]; deliveries: { target: string; state: string; error?: string }[] | null;
  };
  type JobsStatus = { jobs: number; enabled: number; next_due?: string; failing: string[]; spent_today: { usd: number }; daily_limit: { usd: number } };
  type Jobs = { jobs: Job[]; runs: JobRun[]; status: JobsStatus; warning: string };

  type Task = {
    id: string; board: string; title: string; body: string; assignee: string; priority: number; status: string; reason?: string; held?: boolean;
    check?: string; agents_check?: boolean; workspace_kind: string; workspace_path?: string; parents?: string[]; result?: string; conversation?: string;
    created_at: number; created_by: string;
  };
  type Card = Task & { moves: string[] };
  type Column = { status: string; total: number; cards: Card[] };
  type Board = { board: string; boards: string[]; columns: Column[]; profiles: string[]; gateway: boolean };
  type TaskStory = { task: Card; parents: Task[]; children: Task[]; profiles: string[]; events: { seq: number; time: number; kind: string; author?: string; text?: string }[] };

  type Overview = {
    tiers: Record<Tier, number>; proposals: number; questions: number; blocked: number; jobs: JobsStatus; usage: UsageReport;
    most_used: Skill[]; changes: Change[]; conversations: Conversation[];
  };

  /** What each route that reads answers. */
  interface Reads {
    session: Identity; changes: { stamp: string }; overview: Overview; skills: Shelf; skill: SkillStory; proposals: Page<Proposal>;
    evolutions: EvolutionSummary[]; evolution: Evolution; conversations: Page<Conversation>; search: Hit[]; trace: Trace;
    entry: { text: string; entry: unknown }; context: Context; usage: UsageReport; memories: Memories; memory: MemoryStory;
    jobs: Jobs; board: Board; task: TaskStory;
  }
}
