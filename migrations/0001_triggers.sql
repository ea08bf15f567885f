CREATE TABLE `triggers` (
	`name` text PRIMARY KEY NOT NULL,
	`agent` text NOT NULL,
	`view` text NOT NULL
);
