CREATE TABLE `hourly_totals` (
	`hour` integer NOT NULL,
	`agent` text NOT NULL,
	`agent_version` integer NOT NULL,
	`planned` integer DEFAULT 0 NOT NULL,
	`ended` integer DEFAULT 0 NOT NULL,
	`succeeded` integer DEFAULT 0 NOT NULL,
	`completed` integer DEFAULT 0 NOT NULL,
	`cancelled` integer DEFAULT 0 NOT NULL,
	`seconds` real DEFAULT 0 NOT NULL,
	`turns` integer DEFAULT 0 NOT NULL,
	`tool_calls` integer DEFAULT 0 NOT NULL,
	`tokens` integer DEFAULT 0 NOT NULL,
	`usd` real DEFAULT 0 NOT NULL,
	`priced` integer DEFAULT 0 NOT NULL,
	`plans` integer DEFAULT 0 NOT NULL,
	`adherence` real DEFAULT 0 NOT NULL,
	`revisions` integer DEFAULT 0 NOT NULL,
	`adjusted` integer DEFAULT 0 NOT NULL,
	`abandoned` integer DEFAULT 0 NOT NULL,
	`misses` integer DEFAULT 0 NOT NULL,
	`approvals` integer DEFAULT 0 NOT NULL,
	`approval_seconds` real DEFAULT 0 NOT NULL,
	PRIMARY KEY(`hour`, `agent`, `agent_version`, `planned`)
);
--> statement-breakpoint
INSERT INTO `hourly_totals` SELECT created_at - created_at % 3600000, agent, agent_version, planned,
	sum(ended), sum(succeeded), sum(completed), sum(cancelled), sum(seconds), sum(turns), sum(tool_calls),
	sum(tokens), sum(usd), sum(priced), sum(plans), sum(adherence), sum(revisions), sum(adjusted),
	sum(abandoned), sum(misses), sum(approvals), sum(approval_seconds)
FROM `runs` WHERE ended = 1 GROUP BY 1, 2, 3, 4;
