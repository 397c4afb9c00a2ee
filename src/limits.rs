//! Every fixed bound on time, size and count. Bounds that operators can set have their defaults with their settings.

use std::time::Duration;

use jiff::SignedDuration;

// Slack and the server.

/// One delivery from Slack, over HTTP or the socket.
pub const EVENT_BYTES: usize = 1 << 20;
pub const EVENT_READ_TIMEOUT: Duration = Duration::from_secs(10);
pub const SLACK_REQUEST_TIMEOUT: Duration = Duration::from_secs(15);
/// How long one attempt at a job keeps trying a call that its answer depends on.
pub const SLACK_PATIENCE: Duration = Duration::from_mins(10);
/// The same for a call that the answer can do without, and for `inquest doctor`.
pub const SLACK_BRIEF_PATIENCE: Duration = Duration::from_secs(10);
/// How long start-up waits for Slack to take the tokens before it serves without.
pub const SLACK_START_WAIT: Duration = Duration::from_secs(5);
/// After this, the postmortem is posted as messages.
pub const SLACK_UPLOAD_PATIENCE: Duration = Duration::from_secs(60);
pub const SLACK_FIRST_RETRY: Duration = Duration::from_millis(100);
pub const SLACK_LONGEST_RETRY: Duration = Duration::from_secs(10);
/// Time for a write of unknown outcome to show in the thread, before the thread is searched for it.
pub const SLACK_SETTLE: Duration = Duration::from_secs(1);
/// One message, once escaped. With a status line it stays under the 4,000 bytes that `chat.update` takes.
pub const SLACK_MESSAGE_BYTES: usize = 3_400;
pub const SLACK_STATUS_BYTES: usize = 500;
/// Between activity updates, over all threads, so that they leave room in Slack's rate limit for answers.
pub const ACTIVITY_INTERVAL: Duration = Duration::from_secs(2);
pub const THREAD_PAGE_MESSAGES: usize = 200;
pub const THREAD_PAGES: usize = 25;
/// A thread's first message and its latest ones, as context for a question.
pub const THREAD_REMARKS: usize = 500;
pub const REMARK_CHARS: usize = 8_000;
/// Authors who are not looked up within these bounds go by their ids.
pub const AUTHOR_LOOKUPS: usize = 20;
pub const AUTHOR_LOOKUP_TIMEOUT: Duration = Duration::from_millis(300);
/// For each person, unless the config says otherwise.
pub const QUESTIONS_PER_HOUR: u32 = 120;
/// Someone who is made a guest, or leaves a group, is refused after at most this long.
pub const PERSON_CACHE_TIME: Duration = Duration::from_mins(10);
/// "stop" is checked before it is acked, and Slack waits three seconds for that.
pub const STOP_LOOKUP_TIMEOUT: Duration = Duration::from_secs(2);
/// A quiet Socket Mode link is pinged this often, and reopened after `SOCKET_PINGS` go unanswered.
pub const SOCKET_PING_INTERVAL: Duration = Duration::from_secs(2);
pub const SOCKET_PINGS: u32 = 2;
/// In one replica. Background jobs start only while fewer than half are running.
pub const CONCURRENT_JOBS: usize = 100;
pub const JOB_ATTEMPTS: u32 = 5;
/// The pause after a job's first failure, which then doubles.
pub const JOB_FIRST_RETRY: Duration = Duration::from_millis(250);
/// How often leases are renewed and abandoned jobs are sought.
pub const WORKER_TICK: Duration = Duration::from_secs(1);
/// After SIGTERM, running jobs have the first to finish, and the process has the second to exit.
pub const SHUTDOWN_GRACE: Duration = Duration::from_secs(2);
pub const SHUTDOWN_TIMEOUT: Duration = Duration::from_secs(8);

// Alerts.

pub const WEBHOOK_BYTES: usize = 8 << 20;
/// Of one alert. It may have as many annotations.
pub const ALERT_LABELS: usize = 100;
/// One label or annotation.
pub const ALERT_TEXT_CHARS: usize = 2_000;
pub const ALERT_EXPRESSION_BYTES: usize = 16 << 10;
/// Further deliveries of an episode within this time are dropped before they are queued.
pub const ALERT_REPEAT_PERIOD: SignedDuration = SignedDuration::from_hours(1);
/// For this long after an episode resolves, news that it fires is taken for a late retry.
pub const ALERT_RETRY_GRACE: SignedDuration = SignedDuration::from_mins(2);
/// A thread whose alerts have not been heard of for this long takes no more. Alertmanager repeats every four hours.
pub const ALERT_SILENCE: SignedDuration = SignedDuration::from_hours(6);
/// Long enough for a daily Job.
pub const CRON_ALERT_SILENCE: SignedDuration = SignedDuration::from_hours(26);
/// How long a thread whose alerts have all resolved takes them back.
pub const ALERT_FLAP_WINDOW: SignedDuration = SignedDuration::from_hours(1);
/// After this many, a flapping alert gets no more replies.
pub const ALERT_RELAPSES: u32 = 2;
/// An alert that joins a thread this long after the last is announced.
pub const ALERT_LULL: SignedDuration = SignedDuration::from_mins(15);
/// The alerts that one thread keeps track of.
pub const INCIDENT_ALERTS: usize = 2_000;
/// How long after a webhook another bot's post of the same alert is waited for.
pub const ALERT_POST_WAIT: SignedDuration = SignedDuration::from_millis(800);
/// Allows for the difference between the sender's clock and Slack's.
pub const ALERT_POST_LEAD: SignedDuration = SignedDuration::from_mins(1);
pub const CHANNEL_MESSAGES: usize = 100;
pub const ALERT_CARD_PAUSE: Duration = Duration::from_millis(1_500);
/// The look at the cluster by which alerts are grouped.
pub const SURVEY_TIMEOUT: Duration = Duration::from_secs(8);
/// How long, and how many, of those are kept for the next alerts.
pub const SWEEP_REUSE: Duration = Duration::from_secs(10);
pub const SWEEPS_KEPT: usize = 8;
/// The window of an alert that has fired for longer opens only this far back.
pub const OLDEST_ALERT_ONSET: SignedDuration = SignedDuration::from_hours(6);
pub const TRACE_EXPORT_TIMEOUT: Duration = Duration::from_secs(10);
/// After `SHUTDOWN_TIMEOUT`, and still inside the ten seconds that Cloud Run allows.
pub const TRACE_FLUSH_TIMEOUT: Duration = Duration::from_secs(1);

// The store.

/// One call to the store, connecting included. Slack gives up on a delivery after three seconds.
pub const STORE_TIMEOUT: Duration = Duration::from_secs(2);
/// The pause before a store that did not answer is tried again.
pub const STORE_RETRY: Duration = Duration::from_millis(250);
/// A job whose worker has been silent for this long goes to another.
pub const LEASE: Duration = Duration::from_secs(5);
/// How often SQLite's expired rows are deleted.
pub const TRIM_INTERVAL: Duration = Duration::from_secs(600);

// Sources and the sweep.

/// How far back logs, events and metrics are read unless the asker says otherwise.
pub const DEFAULT_WINDOW: SignedDuration = SignedDuration::from_hours(1);
pub const LONGEST_WINDOW: SignedDuration = SignedDuration::from_hours(90 * 24);
/// One read of one source, or one page of a Kubernetes list, retries included.
pub const READ_TIMEOUT: Duration = Duration::from_secs(20);
/// A list whose pages keep coming may take this many times as long.
pub const PAGED_READ_FACTOR: u32 = 6;
/// A snapshot cannot hang, but its logs have no size limit.
pub const SNAPSHOT_READ_TIMEOUT: Duration = Duration::from_secs(600);
/// How often the diagnosis may ask for further reads.
pub const SWEEP_ROUNDS: usize = 5;
/// Reads in flight at one source, over all investigations.
pub const READS_AT_ONCE: usize = 24;
/// Of those, containers' logs, which hang when kubelets cannot be reached.
pub const LOG_READS_AT_ONCE: usize = 20;
/// Each 429 from an API server means one request fewer at once for this long, down to the number below.
pub const OVERLOAD_PAUSE: Duration = Duration::from_secs(10);
pub const READS_AT_ONCE_IN_OVERLOAD: usize = 2;
/// How long reads of a source fail at once after it could not be reached.
pub const UNREACHABLE_FOR: Duration = Duration::from_secs(1);
/// How long the first answer waits for secondary sources once the cluster has been read.
pub const SECONDARY_GRACE: Duration = Duration::from_millis(400);
/// How long the first answer waits for logs when none has arrived, as happens when a node is down.
pub const LOG_STALL: Duration = Duration::from_secs(3);
/// The text of a failure, which may quote a server.
pub const FAILURE_CHARS: usize = 400;
/// A config file, or a snapshot's file other than a log.
pub const FILE_BYTES: u64 = 1 << 30;
pub const CONNECT_TIMEOUT: Duration = Duration::from_secs(3);
/// Further tries after a 429, a 5xx or a dropped connection.
pub const READ_RETRIES: usize = 3;
pub const FIRST_RETRY_DELAY: Duration = Duration::from_millis(50);
/// A server that asks for a longer wait is not tried again.
pub const LONGEST_RETRY_DELAY: Duration = Duration::from_secs(5);
/// One reply of an HTTP source, decompressed.
pub const REPLY_BYTES: usize = 16 << 20;
/// One page of a Kubernetes list.
pub const PAGE_BYTES: usize = 64 << 20;
pub const PAGE_OBJECTS: usize = 500;
/// For ConfigMaps and custom resources, which can each be a megabyte.
pub const PAGE_LARGE_OBJECTS: usize = 50;
/// One Kubernetes list, over all its pages.
pub const LIST_OBJECTS: usize = 50_000;
pub const LIST_BYTES: usize = 1 << 30;
pub const CUSTOM_KINDS: usize = 100;
pub const CUSTOM_OBJECTS_OF_A_KIND: usize = 200;
pub const CUSTOM_KINDS_AT_ONCE: usize = 8;
/// How long a cluster's kinds and a store's metric names are remembered.
pub const DISCOVERY_LIFETIME: Duration = Duration::from_secs(300);
/// The newest lines of one container's log.
pub const CONTAINER_LOG_LINES: usize = 200_000;
pub const CONTAINER_LOG_BYTES: usize = 32 << 20;
/// The last output of a container that is down or unready, when it is older than the window.
pub const LAST_OUTPUT_LINES: usize = 1_000;
/// Series of one signal at one step. The highest values are kept.
pub const NAMESPACE_SERIES: usize = 500;
pub const CLUSTER_SERIES: usize = 200;
pub const SAMPLES_IN_A_SERIES: i64 = 300;
pub const SHORTEST_STEP_SECONDS: i64 = 10;
pub const FIRING_ALERTS: usize = 2_000;
/// A question that points at more namespaces than this is about the whole cluster.
pub const SCOPE_NAMESPACES: usize = 8;
/// Words of a question that are looked up one by one, because no list had them.
pub const SCOPE_LOOKUPS: usize = 3;

// Log stores, AppDynamics and Grafana.

/// The newest lines of a namespace or host. If it has more, the rest are sampled.
pub const STORE_LINES: usize = 2_000;
/// One page of lines that sound like trouble.
pub const TROUBLE_LINES: usize = 1_000;
pub const TROUBLE_ROUNDS: usize = 3;
/// The commonest errors of a page, which the next round leaves out.
pub const FLOODS_IN_A_ROUND: usize = 3;
/// The oldest lines of each of those.
pub const FLOOD_LINES: usize = 200;
/// Events from which Splunk's field names are learnt.
pub const FIELD_SAMPLE_LINES: usize = 1_000;
/// How far back a store is searched for the clusters that it holds.
pub const CLUSTERS_SOUGHT_FOR: SignedDuration = SignedDuration::from_mins(15);
pub const SPLUNK_FIRST_POLL: Duration = Duration::from_millis(20);
pub const SPLUNK_LONGEST_POLL: Duration = Duration::from_millis(500);
/// Splunk itself cancels a job that nobody has asked about for this long.
pub const SPLUNK_IDLE_SECONDS: i64 = 30;
/// Containers, or runs of one, whose lines Elasticsearch counts.
pub const COUNTED_STREAMS: usize = 10_000;
pub const LOKI_COUNT_STEPS: i32 = 60;
pub const APM_APPLICATIONS: usize = 10;
pub const DASHBOARDS: usize = 5_000;
pub const DASHBOARDS_LINKED: usize = 2;
pub const ANNOTATIONS: usize = 100;
/// The newest annotations, in a timeline.
pub const NOTES_TOLD: usize = 5;

// Google Cloud. Logging allows a project 60 calls a minute, and each page is one.

pub const GCP_PAGES: usize = 3;
pub const GCP_PAGE_ENTRIES: usize = 1_000;
/// Audit entries hold whole objects, twice.
pub const GCP_AUDIT_PAGE_ENTRIES: usize = 200;
/// How far back the write before a change is sought.
pub const GCP_AUDIT_WINDOW: SignedDuration = SignedDuration::from_hours(14 * 24);
/// Failing pods whose lines get a call of their own in a namespace that logs too much.
pub const GCP_TROUBLED_PODS: usize = 30;
/// How long the reads of one investigation share a query's result.
pub const GCP_BATCH_LIFETIME: Duration = Duration::from_secs(30);

// Logs and redaction.

/// A longer line is cut.
pub const LOG_LINE_BYTES: usize = 16 * 1024;
/// How far past that cut a line is read, to recognise a secret that lies across it.
pub const LOG_LOOKAHEAD_BYTES: usize = 8 * 1024;
/// A longer stack trace keeps its head, its causes and its end.
pub const LOG_RECORD_LINES: usize = 64;
pub const LOG_TEXT_BYTES: usize = 4_000;
pub const LOG_GIST_BYTES: usize = 600;
pub const LOG_TAIL_RECORDS: usize = 30;
/// For each severity of a stream. The last third is kept for messages unlike those before them.
pub const LOG_TEMPLATES: usize = 300;
/// Messages that differ in the same words become one template once there are this many.
pub const LOG_VARIANTS: usize = 16;
/// How many minutes a template keeps counts for.
pub const LOG_MINUTES: usize = 120;
/// Past this, a transcript keeps only the first record of each template, and the tail.
pub const LOG_TRANSCRIPT_BYTES: usize = 16 * 1024 * 1024;
/// Text is redacted again until nothing changes, which takes two passes unless it was built to take more.
pub const REDACTION_PASSES: usize = 6;

// Diagnosis and reports.

/// Changes are sought at least this far back.
pub const CHANGE_WINDOW: SignedDuration = SignedDuration::from_hours(24);
/// Container logs read in one round.
pub const LOG_READS: usize = 120;
/// The same for one pod of each suspect, or of each workload in a namespace whose objects show no cause.
pub const LOG_READS_IN_A_SEARCH: usize = 400;
pub const PODS_READ_PER_WORKLOAD: usize = 3;
/// Namespaces beyond the scope that get a close look because the evidence points there.
pub const NAMESPACES_FOLLOWED: usize = 8;
pub const DEPENDENCIES_PER_WORKLOAD: usize = 64;
/// Independent faults reported in full.
pub const CAUSES: usize = 3;
/// Symptoms cited as evidence for their cause.
pub const EFFECTS_CITED: usize = 3;
pub const TIMELINE_MOMENTS: usize = 20;
/// One log record as evidence.
pub const EVIDENCE_LOG_CHARS: usize = 1_200;
pub const QUOTE_CHARS: usize = 260;
/// A quote in a remark on something that is not the cause.
pub const NOTE_QUOTE_CHARS: usize = 90;
pub const SUMMARY_CHARS: usize = 300;
/// A message written by code, footer included.
pub const MESSAGE_CHARS: usize = 1_500;
pub const FOOTER_CHARS: usize = 280;
/// Items of one list that cite their evidence, and items in all.
pub const POSTMORTEM_LIST_ITEMS: usize = 30;
pub const POSTMORTEM_LONG_LIST_ITEMS: usize = 300;

// Commits, runbooks and the operator's own tools.

/// Workloads whose applications and commits are sought in one round.
pub const WORKLOADS_TRACED: usize = 5;
/// The newest commits of one repository. Each takes a request for its diff.
pub const COMMITS: usize = 30;
pub const DIFFS_AT_ONCE: usize = 8;
pub const EDITS_IN_A_COMMIT: usize = 300;
/// One file's diff. A longer one is generated, or data.
pub const DIFF_BYTES: usize = 64 << 10;
/// Applications that share a name.
pub const APPLICATIONS: usize = 20;
/// The best matches of one search.
pub const RUNBOOKS: usize = 10;
pub const RUNBOOK_BYTES: usize = 256 << 10;
/// A step that is quoted as the advice, with its command.
pub const RUNBOOK_STEP_CHARS: usize = 380;
/// Addresses of one name that a connection is tried to.
pub const ADDRESSES_TRIED: usize = 3;
/// What one of the operator's own tools prints.
pub const OWN_OUTPUT_BYTES: usize = 64 << 10;
pub const OWN_ARGUMENTS_BYTES: usize = 16 << 10;
pub const OWN_DESCRIPTION_CHARS: usize = 600;
pub const MCP_LIST_PAGES: usize = 20;

// Past incidents, postmortems, paging and other programs' requests.

/// The latest incidents with one sign, and the latest of them that were judged.
pub const INCIDENTS_RECALLED: usize = 100;
pub const RULINGS_RECALLED: usize = 10;
pub const RULINGS_COUNTED: usize = 10_000;
/// What a message written by code leaves free for a past incident.
pub const PRECEDENT_CHARS: usize = 230;
pub const REAL_CAUSE_CHARS: usize = 1_000;
/// A recording that is kept for feedback, before and after it is compressed.
pub const RECORDING_BYTES: usize = 8 << 20;
pub const RECORDING_PACKED_BYTES: usize = 1 << 20;
/// About how many repeated records such a recording keeps of one log.
pub const SKETCH_REPEATS: u64 = 500;
/// A thread's timeline, over all its drafts.
pub const COURSE_MOMENTS: usize = 100;
pub const POSTMORTEM_REMARK_CHARS: usize = 600;
/// The same button, pressed again within this time, is a slip of the thumb.
pub const DOUBLE_CLICK: SignedDuration = SignedDuration::from_secs(10);
/// How far back the Dig deeper button reads.
pub const DEEPER_WINDOW: SignedDuration = SignedDuration::from_hours(6);
pub const PAGE_TIMEOUT: Duration = Duration::from_secs(5);
pub const PAGE_RETRIES: usize = 4;
pub const PAGE_FIRST_RETRY: Duration = Duration::from_millis(250);
pub const PAGE_DETAIL_CHARS: usize = 4_000;
pub const REQUEST_BYTES: usize = 64 << 10;
/// Questions from other programs, in one process.
pub const CONCURRENT_REQUESTS: usize = 32;

// Model providers.

/// Further tries of one model after a passing failure.
pub const MODEL_RETRIES: usize = 2;
/// The first pause between tries. Each later one is twice as long, and all are jittered.
pub const MODEL_RETRY_PAUSE: Duration = Duration::from_millis(300);
/// A provider that asks for a longer wait is given up on: somebody is waiting for the answer.
pub const MODEL_LONGEST_PAUSE: Duration = Duration::from_secs(20);
pub const MODEL_CONNECT_TIMEOUT: Duration = Duration::from_secs(10);
/// How much of a provider's error message is repeated.
pub const MODEL_ERROR_CHARS: usize = 240;
/// Finding Google credentials, or getting a token with them.
pub const GOOGLE_AUTH_TIMEOUT: Duration = Duration::from_secs(10);

// The agent and sessions.

/// A briefing without its question. With the prompt and the tools, a first request stays under 16 KB.
pub const BRIEFING_BYTES: usize = 8_500;
pub const QUESTION_BYTES: usize = 6_000;
/// Fewer than any provider's tokenizer gives on logs and JSON, so that estimates err high.
pub const BYTES_PER_TOKEN: usize = 3;
pub const RESERVED_OUTPUT_TOKENS: u64 = 2_000;
/// Earlier turns in a request, however large the model's window: each follow-up pays for them again.
pub const HISTORY_BYTES: usize = 64_000;
/// A question or an answer, once its turn is abridged.
pub const REMEMBERED_CHARS: usize = 2_000;
pub const OVERFLOW_RETRIES: usize = 4;
pub const SHRUNK_RESULT_BYTES: usize = 600;
pub const SHRUNK_BRIEFING_BYTES: usize = 1_500;
pub const CALLS_PER_STEP: usize = 8;
/// Longer than one read, because a call may need two in a row.
pub const TOOL_TIMEOUT: Duration = Duration::from_secs(45);
pub const TOOL_RESULT_BYTES: usize = 4_000;
pub const TOOL_MINUTES: u32 = 30 * 24 * 60;
pub const ARGUMENT_BYTES: usize = 2_000;
/// One object, event or alert in a list.
pub const ROW_CHARS: usize = 400;
pub const POD_LOG_READS: usize = 6;
pub const SEARCH_LOG_READS: usize = 60;
pub const LOG_STREAMS_SHOWN: usize = 6;
pub const SKILL_FILE_BYTES: u64 = 256 << 10;
pub const SKILL_RESULT_BYTES: usize = 24_000;
pub const DECLARED_QUERIES: usize = 20;
pub const SESSION_TURNS: usize = 100;
pub const SESSION_BYTES: usize = 512 << 10;
