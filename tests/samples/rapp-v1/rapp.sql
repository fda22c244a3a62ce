BEGIN TRANSACTION;
CREATE TABLE alembic_version (
	version_num VARCHAR(32) NOT NULL,
	CONSTRAINT alembic_version_pkc PRIMARY KEY (version_num)
);
INSERT INTO "alembic_version" VALUES('0001');
CREATE TABLE cell_spans (
	id INTEGER NOT NULL,
	cell TEXT NOT NULL,
	state TEXT NOT NULL,
	start_s DOUBLE NOT NULL,
	end_s DOUBLE NOT NULL,
	ongoing BOOLEAN NOT NULL,
	PRIMARY KEY (id)
);
CREATE TABLE gaps (
	id INTEGER NOT NULL,
	xapp TEXT NOT NULL,
	start_s DOUBLE NOT NULL,
	end_s DOUBLE NOT NULL,
	reason TEXT NOT NULL,
	lost_reports BIGINT,
	PRIMARY KEY (id)
);
INSERT INTO "gaps" VALUES(1,'shard-0',1750000019.0,1750000025.0,'not_received',5);
CREATE TABLE incidents (
	id TEXT NOT NULL,
	xapp TEXT NOT NULL,
	cell TEXT NOT NULL,
	onset_s DOUBLE NOT NULL,
	opened_s DOUBLE NOT NULL,
	closed_s DOUBLE,
	outcome TEXT,
	affected_ues INTEGER NOT NULL,
	total_ues INTEGER NOT NULL,
	direction TEXT NOT NULL,
	reason TEXT NOT NULL,
	channels JSON NOT NULL,
	PRIMARY KEY (id)
);
CREATE TABLE jobs (
	id INTEGER NOT NULL,
	kind TEXT NOT NULL,
	request JSON NOT NULL,
	author TEXT NOT NULL,
	created_s DOUBLE NOT NULL,
	label_sequence INTEGER NOT NULL,
	upload_id INTEGER NOT NULL,
	state TEXT NOT NULL,
	progress DOUBLE NOT NULL,
	message TEXT NOT NULL,
	unfinished_runs INTEGER NOT NULL,
	started_s DOUBLE,
	finished_s DOUBLE,
	result JSON,
	rollout_id INTEGER,
	PRIMARY KEY (id)
);
CREATE TABLE label_versions (
	sequence INTEGER NOT NULL PRIMARY KEY AUTOINCREMENT,
	id INTEGER NOT NULL,
	version INTEGER NOT NULL,
	latest BOOLEAN NOT NULL,
	withdrawn BOOLEAN NOT NULL,
	log_id INTEGER,
	incident_id TEXT,
	cell TEXT,
	ue TEXT,
	start_s DOUBLE NOT NULL,
	end_s DOUBLE NOT NULL,
	label TEXT NOT NULL,
	author TEXT NOT NULL,
	note TEXT NOT NULL,
	created_s DOUBLE NOT NULL
);
INSERT INTO "label_versions" VALUES(1,1,1,0,0,NULL,NULL,NULL,NULL,1750000001.0,1750000003.0,'jammed','first','',1.79888365232355332376e+09);
INSERT INTO "label_versions" VALUES(2,1,2,1,0,NULL,NULL,NULL,NULL,1750000005.0,1750000010.0,'jammed','second','',1.79888365233446955683e+09);
CREATE TABLE revisions (
	revision BIGINT NOT NULL,
	rollout_id INTEGER NOT NULL,
	action TEXT NOT NULL,
	policy_type_id INTEGER NOT NULL,
	instance_id TEXT NOT NULL,
	cells JSON,
	shadow BOOLEAN NOT NULL,
	differences JSON NOT NULL,
	author TEXT NOT NULL,
	created_s DOUBLE NOT NULL,
	policy JSON,
	source_rollout_id INTEGER,
	latest BOOLEAN NOT NULL,
	pushed_s DOUBLE,
	confirmed_s DOUBLE,
	waiting_for TEXT NOT NULL,
	PRIMARY KEY (revision),
	FOREIGN KEY(rollout_id) REFERENCES rollouts (id)
);
INSERT INTO "revisions" VALUES(1,1,'approve',20100,'jamwatch-rapp-20100-all',NULL,0,'{"z_threshold": {"before": 3.0, "after": 4.0}}','operator',1.79888365234957647324e+09,'{"format_version": 1, "scope": {}, "revision": 1, "shadow": false, "parameters": {"z_threshold": 4.0, "noise_floor_scale": 1.0, "abrupt_fraction": 0.4, "window_s": 300.0, "ue_share": 0.3, "relearn_s": 60.0, "ue_expiry_s": 60.0, "weight_baseline": 0.5, "weight_count": 0.3, "weight_abrupt": 0.2, "theta": 0.5, "mask": "hybrid", "count_threshold": 5.0, "gap_s": 0.0, "persistence_s": 0.0, "incident_open_s": 5.0, "incident_close_s": 5.0, "unconfirmed_s": 300.0}}',1,1,NULL,NULL,'');
CREATE TABLE rollouts (
	id INTEGER NOT NULL,
	policy_type_id INTEGER NOT NULL,
	content JSON NOT NULL,
	cells JSON,
	author TEXT NOT NULL,
	note TEXT NOT NULL,
	created_s DOUBLE NOT NULL,
	job_id INTEGER,
	decision TEXT NOT NULL,
	decided_by TEXT,
	decided_s DOUBLE,
	rank INTEGER,
	stage TEXT,
	first_cells JSON,
	replaced_content JSON,
	PRIMARY KEY (id)
);
INSERT INTO "rollouts" VALUES(1,20100,'{"parameters": {"z_threshold": 4.0, "noise_floor_scale": 1.0, "abrupt_fraction": 0.4, "window_s": 300.0, "ue_share": 0.3, "relearn_s": 60.0, "ue_expiry_s": 60.0, "weight_baseline": 0.5, "weight_count": 0.3, "weight_abrupt": 0.2, "theta": 0.5, "mask": "hybrid", "count_threshold": 5.0, "gap_s": 0.0, "persistence_s": 0.0, "incident_open_s": 5.0, "incident_close_s": 5.0, "unconfirmed_s": 300.0}}',NULL,'operator','',1.79888365234245705607e+09,NULL,'approved','operator',1.7988836523461909294e+09,1,'full',NULL,'{"parameters": {"z_threshold": 3.0, "noise_floor_scale": 1.0, "abrupt_fraction": 0.4, "window_s": 300.0, "ue_share": 0.3, "relearn_s": 60.0, "ue_expiry_s": 60.0, "weight_baseline": 0.5, "weight_count": 0.3, "weight_abrupt": 0.2, "theta": 0.5, "mask": "hybrid", "count_threshold": 5.0, "gap_s": 0.0, "persistence_s": 0.0, "incident_open_s": 5.0, "incident_close_s": 5.0, "unconfirmed_s": 300.0}}');
CREATE TABLE segments (
	id INTEGER NOT NULL PRIMARY KEY AUTOINCREMENT,
	xapp TEXT NOT NULL,
	file TEXT NOT NULL,
	written_s DOUBLE NOT NULL,
	start_s DOUBLE NOT NULL,
	end_s DOUBLE NOT NULL,
	rows INTEGER NOT NULL,
	size_bytes BIGINT NOT NULL,
	trimmed BOOLEAN NOT NULL
);
INSERT INTO "segments" VALUES(1,'shard-0','recordings/ebb94f5d3b394e9d9e4554c57727d442.parquet',1.79888365230573749539e+09,1750000000.0,1750000034.0,30,3575,0);
CREATE TABLE streams (
	xapp TEXT NOT NULL,
	run_id TEXT NOT NULL,
	next_row BIGINT NOT NULL,
	dropped_indications BIGINT NOT NULL,
	end_s DOUBLE NOT NULL,
	PRIMARY KEY (xapp)
);
INSERT INTO "streams" VALUES('shard-0','run',35,0,1750000034.0);
CREATE TABLE uploads (
	id INTEGER NOT NULL PRIMARY KEY AUTOINCREMENT,
	name TEXT NOT NULL,
	sha256 TEXT NOT NULL,
	file TEXT NOT NULL,
	author TEXT NOT NULL,
	created_s DOUBLE NOT NULL,
	start_s DOUBLE NOT NULL,
	end_s DOUBLE NOT NULL,
	rows INTEGER NOT NULL,
	labelled_rows INTEGER NOT NULL,
	cells JSON NOT NULL,
	channels JSON NOT NULL,
	UNIQUE (sha256)
);
INSERT INTO "uploads" VALUES(1,'simulated.csv','a56dffca3536f8b019d7d70b11ef1ea83216e514a41e04fc9ddc895942321199','uploads/d84a311d59c743bc9d487cba3f172492.parquet','operator',1.79888365229784536357e+09,1750000000.0,1750000059.0,60,60,'["a"]','["rsrp_mean", "ul_snr"]');
CREATE INDEX ix_cell_spans_cell ON cell_spans (cell);
CREATE INDEX ix_cell_spans_end_s ON cell_spans (end_s);
CREATE INDEX ix_cell_spans_ongoing ON cell_spans (ongoing);
CREATE INDEX ix_gaps_end_s ON gaps (end_s);
CREATE INDEX ix_incidents_cell ON incidents (cell);
CREATE INDEX ix_incidents_closed_s ON incidents (closed_s);
CREATE INDEX ix_incidents_onset_s ON incidents (onset_s);
CREATE INDEX ix_jobs_state ON jobs (state);
CREATE INDEX ix_label_versions_incident_id ON label_versions (incident_id);
CREATE UNIQUE INDEX one_row_per_version ON label_versions (id, version);
CREATE INDEX ix_segments_end_s ON segments (end_s);
CREATE INDEX ix_revisions_rollout_id ON revisions (rollout_id);
DELETE FROM "sqlite_sequence";
INSERT INTO "sqlite_sequence" VALUES('uploads',1);
INSERT INTO "sqlite_sequence" VALUES('segments',1);
INSERT INTO "sqlite_sequence" VALUES('label_versions',2);
COMMIT;
