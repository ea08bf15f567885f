CREATE TABLE `agents` (
	`name` text NOT NULL,
	`version` integer NOT NULL,
	`definition` text,
	`created_at` integer NOT NULL,
	`created_by` text NOT NULL,
	PRIMARY KEY(`name`, `version`)
);
--> statement-breakpoint
CREATE TABLE `api_keys` (
	`id` text PRIMARY KEY NOT NULL,
	`name` text NOT NULL,
	`hash` text NOT NULL,
	`scopes` text NOT NULL,
	`agents` text,
	`rate_limit` integer,
	`created_at` integer NOT NULL,
	`revoked_at` integer
);
--> statement-breakpoint
CREATE UNIQUE INDEX `api_keys_hash_unique` ON `api_keys` (`hash`);--> statement-breakpoint
CREATE TABLE `routing_stats` (
	`agent` text NOT NULL,
	`kind` text NOT NULL,
	`runs` real NOT NULL,
	`calls` real NOT NULL,
	`long` real NOT NULL,
	PRIMARY KEY(`agent`, `kind`)
);
--> statement-breakpoint
CREATE TABLE `runs` (
	`id` text PRIMARY KEY NOT NULL,
	`agent` text NOT NULL,
	`agent_version` integer NOT NULL,
	`status` text NOT NULL,
	`trigger` text,
	`thread_id` text NOT NULL,
	`created_at` integer NOT NULL,
	`finished_at` integer,
	`last_seq` integer NOT NULL,
	`metadata` text NOT NULL,
	`summary` text NOT NULL
);
--> statement-breakpoint
CREATE INDEX `runs_by_time` ON `runs` (`created_at`,`id`);--> statement-breakpoint
CREATE INDEX `runs_by_agent` ON `runs` (`agent`,`created_at`,`id`);--> statement-breakpoint
CREATE INDEX `runs_by_status` ON `runs` (`status`,`created_at`,`id`);--> statement-breakpoint
CREATE TABLE `trajectories` (
	`run_id` text NOT NULL,
	`first_seq` integer NOT NULL,
	`last_seq` integer NOT NULL,
	`part` integer NOT NULL,
	`events` text NOT NULL,
	PRIMARY KEY(`run_id`, `first_seq`, `last_seq`, `part`)
);
