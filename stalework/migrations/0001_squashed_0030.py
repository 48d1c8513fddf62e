"""A new database gets these tables at once, in half the time that the steps take."""

import django.db.models.deletion
import django.db.models.functions.text
import django.utils.timezone
from django.conf import settings
from django.db import migrations, models


class Migration(migrations.Migration):
    initial = True

    replaces = [
        ("stalework", "0001_initial"),
        ("stalework", "0002_sources_by_format"),
        ("stalework", "0003_causes_as_codes"),
        ("stalework", "0004_goal_direction_and_waits"),
        ("stalework", "0005_listening_and_notices"),
        ("stalework", "0006_bead_deferrals_and_categories"),
        ("stalework", "0007_watched_until"),
        ("stalework", "0008_advice_read_and_retired"),
        ("stalework", "0009_decisions_under_way"),
        ("stalework", "0010_replies_name_their_question"),
        ("stalework", "0011_goal_deferrals_and_gist"),
        ("stalework", "0012_gaps_by_question"),
        ("stalework", "0013_retries_and_timers"),
        ("stalework", "0014_people_by_account"),
        ("stalework", "0015_find_makers_and_unsubscribed"),
        ("stalework", "0016_runs_and_machines"),
        ("stalework", "0017_beads_held_by_runs"),
        ("stalework", "0018_proposals"),
        ("stalework", "0019_goal_loops"),
        ("stalework", "0020_closing_and_setting_aside"),
        ("stalework", "0021_replays"),
        ("stalework", "0022_goal_runner"),
        ("stalework", "0023_work_on_beads"),
        ("stalework", "0024_backlog_and_incidents"),
        ("stalework", "0025_gaps_in_worktrees"),
        ("stalework", "0026_released_beads"),
        ("stalework", "0027_indexes_for_reports"),
        ("stalework", "0028_rank_within_a_project"),
        ("stalework", "0029_find_carried_escalations"),
        ("stalework", "0030_deltas_and_links"),
    ]

    dependencies = [
        ("auth", "0012_alter_user_first_name_max_length"),
    ]

    operations = [
        migrations.CreateModel(
            name="Agent",
            fields=[
                (
                    "id",
                    models.BigAutoField(
                        auto_created=True, primary_key=True, serialize=False, verbose_name="ID"
                    ),
                ),
                ("name", models.CharField(max_length=255)),
                ("is_person", models.BooleanField(default=False, verbose_name="person")),
                ("is_backup", models.BooleanField(default=False, verbose_name="backup")),
                (
                    "is_orchestrator",
                    models.BooleanField(default=False, verbose_name="orchestrator"),
                ),
                ("runs", models.JSONField(blank=True, default=list)),
                (
                    "state",
                    models.CharField(
                        blank=True,
                        choices=[
                            ("working", "Working"),
                            ("waiting", "Waiting"),
                            ("paused", "Paused"),
                            ("exited", "Exited"),
                        ],
                        max_length=16,
                    ),
                ),
                ("state_since", models.DateTimeField(blank=True, null=True)),
                (
                    "question_number",
                    models.PositiveIntegerField(default=0, help_text="Moves with each question."),
                ),
                (
                    "left_question",
                    models.TextField(blank=True, help_text="It exited without an answer to this."),
                ),
                ("heartbeat_at", models.DateTimeField(blank=True, null=True)),
                ("paused_until", models.DateTimeField(blank=True, null=True)),
                ("bead_key", models.CharField(blank=True, max_length=255, verbose_name="bead")),
                ("note", models.TextField(blank=True)),
                ("branch", models.CharField(blank=True, max_length=255)),
                ("unpushed", models.BooleanField(default=False)),
                (
                    "through_site",
                    models.BooleanField(
                        default=False, help_text="Its last heartbeat needed the site to be up."
                    ),
                ),
                ("probe", models.CharField(blank=True, max_length=8)),
                ("probe_error", models.TextField(blank=True)),
                ("probe_since", models.DateTimeField(blank=True, null=True)),
                ("probed_at", models.DateTimeField(blank=True, null=True)),
            ],
        ),
        migrations.CreateModel(
            name="Bead",
            fields=[
                (
                    "id",
                    models.BigAutoField(
                        auto_created=True, primary_key=True, serialize=False, verbose_name="ID"
                    ),
                ),
                ("key", models.CharField(max_length=255, verbose_name="id")),
                (
                    "version",
                    models.PositiveIntegerField(default=1, help_text="Moves with each decision."),
                ),
                (
                    "noticed_at",
                    models.DateTimeField(
                        default=django.utils.timezone.now,
                        editable=False,
                        help_text="When Stalework first saw it.",
                    ),
                ),
                ("gone_at", models.DateTimeField(blank=True, null=True)),
                (
                    "level",
                    models.CharField(
                        choices=[("ok", "Ok"), ("warning", "Warning"), ("stale", "Stale")],
                        default="ok",
                        max_length=8,
                    ),
                ),
                ("reason", models.TextField(blank=True)),
                (
                    "detail",
                    models.TextField(
                        blank=True, help_text="The reason without the idle time, if it differs."
                    ),
                ),
                ("cause", models.CharField(blank=True, max_length=32)),
                ("stalled_since", models.DateTimeField(blank=True, null=True)),
                (
                    "due_at",
                    models.DateTimeField(
                        blank=True,
                        default=django.utils.timezone.now,
                        help_text="When the patrol next looks at it.",
                        null=True,
                    ),
                ),
                ("title", models.TextField(blank=True)),
                ("status", models.CharField(default="in_progress", max_length=255)),
                (
                    "category",
                    models.CharField(
                        blank=True,
                        help_text="What the tracker makes of a custom status.",
                        max_length=8,
                    ),
                ),
                ("priority", models.SmallIntegerField(default=2)),
                (
                    "issue_type",
                    models.CharField(default="task", max_length=255, verbose_name="type"),
                ),
                ("assignee", models.CharField(blank=True, max_length=255)),
                ("created_at", models.DateTimeField(blank=True, null=True)),
                ("updated_at", models.DateTimeField(default=django.utils.timezone.now)),
                ("started_at", models.DateTimeField(blank=True, null=True)),
                ("closed_at", models.DateTimeField(blank=True, null=True)),
                ("commented_at", models.DateTimeField(blank=True, null=True)),
                (
                    "heartbeat_at",
                    models.DateTimeField(blank=True, null=True, verbose_name="lease renewed at"),
                ),
                ("lease_expires_at", models.DateTimeField(blank=True, null=True)),
                (
                    "defer_until",
                    models.DateTimeField(blank=True, null=True, verbose_name="deferred until"),
                ),
                ("is_work", models.BooleanField(default=True)),
                ("parents", models.JSONField(blank=True, default=list)),
                ("blockers", models.JSONField(blank=True, default=list)),
                ("labels", models.JSONField(blank=True, default=list)),
                ("description", models.TextField(blank=True)),
                ("notes", models.TextField(blank=True)),
                ("external_ref", models.TextField(blank=True)),
                ("comments", models.JSONField(blank=True, default=list)),
                ("digest", models.CharField(blank=True, max_length=32)),
                ("descendant_activity_at", models.DateTimeField(blank=True, null=True)),
                ("blocked_by", models.CharField(blank=True, max_length=255)),
                ("unblocked_at", models.DateTimeField(blank=True, null=True)),
                ("has_open_children", models.BooleanField(default=False)),
                ("holds_up", models.PositiveIntegerField(default=0)),
                (
                    "waiting",
                    models.JSONField(
                        blank=True, default=list, help_text="The nearest that it holds up."
                    ),
                ),
                (
                    "sightings",
                    models.JSONField(
                        blank=True, default=list, help_text="What each clone has seen."
                    ),
                ),
                ("committed_at", models.DateTimeField(blank=True, null=True)),
                (
                    "run_worked_at",
                    models.DateTimeField(
                        blank=True,
                        help_text="The last activity of a run while it held this.",
                        null=True,
                    ),
                ),
                ("pinged_at", models.DateTimeField(blank=True, null=True)),
                ("ping_answered_at", models.DateTimeField(blank=True, null=True)),
                ("replied_at", models.DateTimeField(blank=True, null=True)),
                ("reply_streak", models.PositiveSmallIntegerField(default=0)),
                ("notified_at", models.DateTimeField(blank=True, null=True)),
                ("pending_assignee", models.CharField(blank=True, max_length=255, null=True)),
                (
                    "pending_status",
                    models.CharField(
                        blank=True,
                        help_text="If the pending change closes, defers or wakes it.",
                        max_length=16,
                    ),
                ),
                (
                    "wake_at",
                    models.DateTimeField(
                        blank=True,
                        help_text="The end of the last deferral that was decided here.",
                        null=True,
                    ),
                ),
                (
                    "ignored_at",
                    models.DateTimeField(
                        blank=True, null=True, verbose_name="marked not stalled at"
                    ),
                ),
                (
                    "ignored_by",
                    models.CharField(
                        blank=True, max_length=255, verbose_name="marked not stalled by"
                    ),
                ),
                ("ignored_cause", models.CharField(blank=True, max_length=32)),
                (
                    "ignored_activity",
                    models.DateTimeField(
                        blank=True,
                        help_text="Its last activity then. Empty stands for good.",
                        null=True,
                    ),
                ),
                ("change_failed_at", models.DateTimeField(blank=True, null=True)),
                ("reassigned_at", models.DateTimeField(blank=True, null=True)),
                (
                    "reassignments",
                    models.PositiveSmallIntegerField(
                        default=0, verbose_name="automatic reassignments"
                    ),
                ),
                (
                    "is_released",
                    models.BooleanField(default=False, help_text="By the patrol, and still open."),
                ),
                ("previous_assignee", models.CharField(blank=True, max_length=255)),
                (
                    "superseded_at",
                    models.DateTimeField(
                        blank=True,
                        help_text="The `updated_at` that its last reassignment replaced.",
                        null=True,
                    ),
                ),
            ],
        ),
        migrations.CreateModel(
            name="Channel",
            fields=[
                (
                    "id",
                    models.BigAutoField(
                        auto_created=True, primary_key=True, serialize=False, verbose_name="ID"
                    ),
                ),
                ("kind", models.CharField(max_length=16)),
                ("name", models.CharField(max_length=100)),
                ("address", models.TextField()),
                (
                    "secret",
                    models.CharField(
                        blank=True, help_text="Signs a webhook's requests.", max_length=100
                    ),
                ),
                (
                    "least_severity",
                    models.PositiveSmallIntegerField(
                        choices=[(0, "Critical"), (1, "High"), (2, "Low")], default=1
                    ),
                ),
            ],
        ),
        migrations.CreateModel(
            name="Consultation",
            fields=[
                (
                    "id",
                    models.BigAutoField(
                        auto_created=True, primary_key=True, serialize=False, verbose_name="ID"
                    ),
                ),
                (
                    "purpose",
                    models.CharField(
                        choices=[
                            ("advice", "Advice"),
                            ("suggestions", "Suggestions for a refined question"),
                            ("loop", "Advice for a loop"),
                        ],
                        default="advice",
                        max_length=16,
                    ),
                ),
                ("iteration", models.PositiveIntegerField(default=0)),
                ("consultant", models.CharField(max_length=32)),
                (
                    "state",
                    models.CharField(
                        choices=[
                            ("queued", "Queued"),
                            ("running", "Running"),
                            ("waiting", "Waiting for a person"),
                            ("answered", "Answered"),
                            ("unparsed", "Reply needs a reader"),
                            ("failed", "Failed"),
                            ("cancelled", "Cancelled"),
                        ],
                        db_index=True,
                        max_length=16,
                    ),
                ),
                ("requested_by", models.CharField(blank=True, max_length=255)),
                ("requested_at", models.DateTimeField(default=django.utils.timezone.now)),
                ("prompt", models.TextField(blank=True)),
                ("reply", models.TextField(blank=True)),
                ("advice", models.JSONField(blank=True, null=True)),
                ("confidence", models.CharField(blank=True, max_length=16)),
                ("answered_at", models.DateTimeField(blank=True, null=True)),
                (
                    "answered_by",
                    models.CharField(blank=True, help_text="A person or a model.", max_length=255),
                ),
                (
                    "error",
                    models.TextField(blank=True, help_text="Why it failed, or went to a person."),
                ),
                (
                    "imported",
                    models.BooleanField(default=False, help_text="Found in the progress file."),
                ),
                (
                    "tries",
                    models.PositiveSmallIntegerField(
                        default=0, help_text="Since it was last queued."
                    ),
                ),
                ("called_at", models.DateTimeField(blank=True, null=True)),
                (
                    "calls",
                    models.PositiveIntegerField(
                        default=0, help_text="On the day of the last call."
                    ),
                ),
                ("prompt_tokens", models.PositiveIntegerField(blank=True, null=True)),
                ("reply_tokens", models.PositiveIntegerField(blank=True, null=True)),
                (
                    "use",
                    models.CharField(
                        blank=True,
                        choices=[
                            ("held", "Waits for a reviewer"),
                            ("given", "Given as guidance"),
                            ("withdrawn", "Withdrawn"),
                            ("dismissed", "Dismissed"),
                        ],
                        max_length=16,
                    ),
                ),
                (
                    "superseded",
                    models.BooleanField(
                        db_default=False,
                        default=False,
                        help_text="A newer request or newer guidance came first.",
                    ),
                ),
                (
                    "settled_iteration",
                    models.PositiveIntegerField(
                        blank=True,
                        help_text="The goal's iteration when it was given or called off.",
                        null=True,
                    ),
                ),
                (
                    "advised_iteration",
                    models.PositiveIntegerField(
                        blank=True,
                        help_text="The goal's iteration when the advice reached its loop.",
                        null=True,
                    ),
                ),
                ("value_before", models.JSONField(blank=True, null=True)),
                ("value_after", models.JSONField(blank=True, null=True)),
                (
                    "outcome",
                    models.CharField(
                        blank=True,
                        choices=[
                            ("pending", "No iteration since"),
                            ("achieved", "Goal achieved"),
                            ("closer", "Closer to the target"),
                            ("unchanged", "No closer"),
                            ("farther", "Farther from the target"),
                            ("unmeasured", "Not measured"),
                        ],
                        max_length=16,
                    ),
                ),
                ("subsequent_iterations", models.PositiveIntegerField(default=0)),
                (
                    "retired",
                    models.BooleanField(
                        db_default=False,
                        default=False,
                        help_text="No longer guidance, so its outcome is final.",
                    ),
                ),
                (
                    "resolved",
                    models.BooleanField(default=False, help_text="The goal was achieved."),
                ),
            ],
        ),
        migrations.CreateModel(
            name="Gap",
            fields=[
                (
                    "id",
                    models.BigAutoField(
                        auto_created=True, primary_key=True, serialize=False, verbose_name="ID"
                    ),
                ),
                ("key", models.CharField(max_length=255, verbose_name="id")),
                (
                    "version",
                    models.PositiveIntegerField(default=1, help_text="Moves with each decision."),
                ),
                (
                    "noticed_at",
                    models.DateTimeField(
                        default=django.utils.timezone.now,
                        editable=False,
                        help_text="When Stalework first saw it.",
                    ),
                ),
                ("gone_at", models.DateTimeField(blank=True, null=True)),
                (
                    "level",
                    models.CharField(
                        choices=[("ok", "Ok"), ("warning", "Warning"), ("stale", "Stale")],
                        default="ok",
                        max_length=8,
                    ),
                ),
                ("reason", models.TextField(blank=True)),
                (
                    "detail",
                    models.TextField(
                        blank=True, help_text="The reason without the idle time, if it differs."
                    ),
                ),
                ("cause", models.CharField(blank=True, max_length=32)),
                ("stalled_since", models.DateTimeField(blank=True, null=True)),
                (
                    "due_at",
                    models.DateTimeField(
                        blank=True,
                        default=django.utils.timezone.now,
                        help_text="When the patrol next looks at it.",
                        null=True,
                    ),
                ),
                (
                    "phase",
                    models.CharField(
                        choices=[
                            ("spec", "Spec"),
                            ("plan", "Plan"),
                            ("tasks", "Tasks"),
                            ("marker", "Marker"),
                        ],
                        default="spec",
                        max_length=8,
                    ),
                ),
                ("question", models.TextField()),
                (
                    "priority",
                    models.CharField(
                        choices=[
                            ("critical", "Critical"),
                            ("important", "Important"),
                            ("minor", "Minor"),
                        ],
                        default="important",
                        max_length=16,
                    ),
                ),
                ("references", models.TextField(blank=True)),
                ("why_open", models.TextField(blank=True)),
                ("path", models.TextField(blank=True)),
                ("line", models.PositiveIntegerField(blank=True, null=True)),
                (
                    "worktree",
                    models.TextField(
                        blank=True, default="", help_text="Empty for the checkout itself."
                    ),
                ),
                (
                    "evidence",
                    models.TextField(
                        blank=True, default="", help_text="Why it seems to be settled."
                    ),
                ),
                (
                    "source_status",
                    models.CharField(
                        choices=[
                            ("pending", "Pending"),
                            ("clarifying", "Clarifying"),
                            ("resolving", "Resolving"),
                            ("escalated", "Escalated"),
                            ("deferred", "Deferred"),
                            ("known_gap", "Known gap"),
                            ("resolved", "Resolved"),
                        ],
                        default="pending",
                        max_length=16,
                        verbose_name="reported status",
                    ),
                ),
                (
                    "phase_iteration",
                    models.PositiveIntegerField(
                        blank=True,
                        help_text="Its loop's iteration, if that is not the spec's.",
                        null=True,
                    ),
                ),
                ("first_iteration", models.PositiveIntegerField(blank=True, null=True)),
                ("first_seen_at", models.DateTimeField(default=django.utils.timezone.now)),
                (
                    "replaced_at",
                    models.DateTimeField(
                        blank=True, help_text="When its id passed to another question.", null=True
                    ),
                ),
                (
                    "run_began_at",
                    models.DateTimeField(
                        blank=True,
                        help_text="When its loop began again, or it took over its id.",
                        null=True,
                    ),
                ),
                (
                    "from_earlier_run",
                    models.BooleanField(
                        default=False, help_text="The loop has not asked it since it began again."
                    ),
                ),
                (
                    "decided_status",
                    models.CharField(
                        blank=True,
                        choices=[
                            ("pending", "Pending"),
                            ("clarifying", "Clarifying"),
                            ("resolving", "Resolving"),
                            ("escalated", "Escalated"),
                            ("deferred", "Deferred"),
                            ("known_gap", "Known gap"),
                            ("resolved", "Resolved"),
                        ],
                        max_length=16,
                    ),
                ),
                (
                    "decided_over",
                    models.CharField(
                        blank=True,
                        choices=[
                            ("pending", "Pending"),
                            ("clarifying", "Clarifying"),
                            ("resolving", "Resolving"),
                            ("escalated", "Escalated"),
                            ("deferred", "Deferred"),
                            ("known_gap", "Known gap"),
                            ("resolved", "Resolved"),
                        ],
                        max_length=16,
                    ),
                ),
                ("decided_iteration", models.PositiveIntegerField(blank=True, null=True)),
                ("restart_iteration", models.PositiveIntegerField(blank=True, null=True)),
                ("restarted_at", models.DateTimeField(blank=True, null=True)),
                (
                    "suggestions",
                    models.JSONField(blank=True, default=list, help_text="From a model."),
                ),
                ("refined_count", models.PositiveIntegerField(blank=True, null=True)),
                (
                    "warned_at",
                    models.DateTimeField(
                        blank=True,
                        help_text="When it reached the warning level on this count.",
                        null=True,
                    ),
                ),
                (
                    "status",
                    models.CharField(
                        choices=[
                            ("pending", "Pending"),
                            ("clarifying", "Clarifying"),
                            ("resolving", "Resolving"),
                            ("escalated", "Escalated"),
                            ("deferred", "Deferred"),
                            ("known_gap", "Known gap"),
                            ("resolved", "Resolved"),
                        ],
                        default="pending",
                        max_length=16,
                    ),
                ),
                ("stale_count", models.PositiveIntegerField(default=0)),
            ],
        ),
        migrations.CreateModel(
            name="Machine",
            fields=[
                (
                    "id",
                    models.BigAutoField(
                        auto_created=True, primary_key=True, serialize=False, verbose_name="ID"
                    ),
                ),
                (
                    "is_local",
                    models.BooleanField(
                        default=False, help_text="It uses this home, with no token."
                    ),
                ),
                ("name", models.CharField(max_length=255)),
                ("folder", models.TextField()),
                ("enrolled_at", models.DateTimeField(default=django.utils.timezone.now)),
                ("heard_at", models.DateTimeField(blank=True, null=True)),
                ("in_touch_since", models.DateTimeField(blank=True, null=True)),
                (
                    "last_number",
                    models.PositiveBigIntegerField(
                        default=0, help_text="Of its last stored event."
                    ),
                ),
                (
                    "is_behind",
                    models.BooleanField(
                        default=False, help_text="Later events wait on the machine."
                    ),
                ),
                (
                    "has_left",
                    models.BooleanField(default=False, help_text="Its watcher had nothing to do."),
                ),
                ("allow", models.JSONField(blank=True, default=list)),
                ("programs", models.JSONField(blank=True, default=list)),
            ],
        ),
        migrations.CreateModel(
            name="Project",
            fields=[
                (
                    "id",
                    models.BigAutoField(
                        auto_created=True, primary_key=True, serialize=False, verbose_name="ID"
                    ),
                ),
                ("slug", models.SlugField(max_length=80, unique=True)),
                ("name", models.CharField(max_length=120)),
                (
                    "path",
                    models.TextField(
                        blank=True, help_text="The checkout on the server, if there is one."
                    ),
                ),
                (
                    "environment",
                    models.JSONField(
                        blank=True,
                        default=dict,
                        help_text="The variables, given with `path`, that say where its work is.",
                    ),
                ),
                ("write_back", models.BooleanField(default=False)),
                ("is_demo", models.BooleanField(default=False)),
                ("settings", models.JSONField(blank=True, default=dict)),
                (
                    "file_settings",
                    models.JSONField(blank=True, default=dict, help_text="From stalework.yaml."),
                ),
                ("created_at", models.DateTimeField(default=django.utils.timezone.now)),
                (
                    "revision",
                    models.PositiveBigIntegerField(
                        default=0, help_text="Moves with what pages show."
                    ),
                ),
                ("counts", models.JSONField(blank=True, default=dict)),
                ("stored_incidents", models.JSONField(blank=True, default=list, editable=False)),
                ("relations_outdated", models.BooleanField(default=False)),
                ("patrolled_at", models.DateTimeField(blank=True, null=True)),
                ("next_patrol_at", models.DateTimeField(default=django.utils.timezone.now)),
                (
                    "watched_until",
                    models.DateTimeField(blank=True, help_text="By `sync --watch`.", null=True),
                ),
                ("patrol_error", models.TextField(blank=True)),
                ("watching_since", models.DateTimeField(blank=True, null=True)),
                ("grace_until", models.DateTimeField(blank=True, null=True)),
                (
                    "replay",
                    models.JSONField(
                        blank=True, default=dict, help_text="The latest, of its history."
                    ),
                ),
                ("next_replay_at", models.DateTimeField(default=django.utils.timezone.now)),
            ],
            options={
                "ordering": ["slug"],
            },
        ),
        migrations.CreateModel(
            name="Shift",
            fields=[
                (
                    "id",
                    models.BigAutoField(
                        auto_created=True, primary_key=True, serialize=False, verbose_name="ID"
                    ),
                ),
                ("since", models.DateTimeField()),
                ("until", models.DateTimeField()),
            ],
        ),
        migrations.CreateModel(
            name="User",
            fields=[
                (
                    "id",
                    models.BigAutoField(
                        auto_created=True, primary_key=True, serialize=False, verbose_name="ID"
                    ),
                ),
                ("password", models.CharField(max_length=128, verbose_name="password")),
                (
                    "last_login",
                    models.DateTimeField(blank=True, null=True, verbose_name="last login"),
                ),
                (
                    "is_superuser",
                    models.BooleanField(
                        default=False,
                        help_text="Designates that this user has all permissions without explicitly assigning them.",
                        verbose_name="superuser status",
                    ),
                ),
                ("email", models.EmailField(max_length=254, unique=True)),
                ("name", models.CharField(blank=True, max_length=150)),
                ("is_active", models.BooleanField(default=True)),
                ("time_zone", models.CharField(default="UTC", max_length=64)),
                (
                    "daily_summary",
                    models.BooleanField(default=True, help_text="Low-severity items, once a day."),
                ),
                ("joined_at", models.DateTimeField(default=django.utils.timezone.now)),
                (
                    "looked_at",
                    models.DateTimeField(editable=False, help_text="At the inbox.", null=True),
                ),
                (
                    "looked_before",
                    models.DateTimeField(
                        editable=False, help_text="The end of the visit before that one.", null=True
                    ),
                ),
                (
                    "groups",
                    models.ManyToManyField(
                        blank=True,
                        help_text="The groups this user belongs to. A user will get all permissions granted to each of their groups.",
                        related_name="user_set",
                        related_query_name="user",
                        to="auth.group",
                        verbose_name="groups",
                    ),
                ),
                (
                    "user_permissions",
                    models.ManyToManyField(
                        blank=True,
                        help_text="Specific permissions for this user.",
                        related_name="user_set",
                        related_query_name="user",
                        to="auth.permission",
                        verbose_name="user permissions",
                    ),
                ),
            ],
        ),
        migrations.CreateModel(
            name="Change",
            fields=[
                (
                    "id",
                    models.BigAutoField(
                        auto_created=True, primary_key=True, serialize=False, verbose_name="ID"
                    ),
                ),
                ("kind", models.CharField(blank=True, max_length=16)),
                ("subject", models.CharField(blank=True, max_length=255)),
                (
                    "action",
                    models.CharField(help_text="The edit's tag, such as `accept`.", max_length=16),
                ),
                ("payload", models.JSONField()),
                (
                    "undo",
                    models.JSONField(
                        blank=True, default=dict, help_text="What cancelling it restores."
                    ),
                ),
                ("automatic", models.BooleanField(default=False)),
                ("by", models.CharField(max_length=255)),
                ("at", models.DateTimeField(default=django.utils.timezone.now)),
                (
                    "state",
                    models.CharField(
                        choices=[
                            ("pending", "Pending"),
                            ("applied", "Applied"),
                            ("refused", "Refused"),
                            ("cancelled", "Cancelled"),
                        ],
                        default="pending",
                        max_length=16,
                    ),
                ),
                (
                    "reason",
                    models.TextField(
                        blank=True, help_text="Why it waits, or was refused or cancelled."
                    ),
                ),
                (
                    "reverted",
                    models.BooleanField(
                        default=False, help_text="The files showed it, and now do not."
                    ),
                ),
                (
                    "failing",
                    models.BooleanField(
                        default=False, help_text="The last try to write it failed."
                    ),
                ),
                ("retried_at", models.DateTimeField(blank=True, null=True)),
                ("offered_at", models.DateTimeField(blank=True, null=True)),
                ("written_at", models.DateTimeField(blank=True, null=True)),
                ("settled_at", models.DateTimeField(blank=True, null=True)),
                (
                    "agent",
                    models.ForeignKey(
                        blank=True,
                        null=True,
                        on_delete=django.db.models.deletion.SET_NULL,
                        to="stalework.agent",
                    ),
                ),
                (
                    "bead",
                    models.ForeignKey(
                        blank=True,
                        null=True,
                        on_delete=django.db.models.deletion.SET_NULL,
                        to="stalework.bead",
                    ),
                ),
                (
                    "gap",
                    models.ForeignKey(
                        blank=True,
                        null=True,
                        on_delete=django.db.models.deletion.SET_NULL,
                        to="stalework.gap",
                    ),
                ),
            ],
        ),
        migrations.CreateModel(
            name="Command",
            fields=[
                (
                    "id",
                    models.BigAutoField(
                        auto_created=True, primary_key=True, serialize=False, verbose_name="ID"
                    ),
                ),
                (
                    "action",
                    models.CharField(
                        choices=[
                            ("stop", "Stop"),
                            ("resume", "Resume"),
                            ("start", "Start"),
                            ("approve", "Approve"),
                            ("deny", "Deny"),
                        ],
                        max_length=8,
                    ),
                ),
                (
                    "request",
                    models.CharField(blank=True, help_text="To approve or deny.", max_length=255),
                ),
                ("program", models.CharField(blank=True, max_length=32)),
                (
                    "text",
                    models.TextField(blank=True, help_text="A prompt, or why a request is denied."),
                ),
                ("by", models.CharField(max_length=255)),
                ("at", models.DateTimeField(default=django.utils.timezone.now)),
                ("expires_at", models.DateTimeField()),
                (
                    "state",
                    models.CharField(
                        choices=[
                            ("queued", "Queued"),
                            ("done", "Done"),
                            ("failed", "Failed"),
                            ("expired", "Expired"),
                        ],
                        default="queued",
                        max_length=8,
                    ),
                ),
                ("settled_at", models.DateTimeField(blank=True, null=True)),
                ("error", models.TextField(blank=True, help_text="Why it failed or expired.")),
                (
                    "bead",
                    models.ForeignKey(
                        blank=True,
                        null=True,
                        on_delete=django.db.models.deletion.SET_NULL,
                        related_name="commands",
                        to="stalework.bead",
                    ),
                ),
                (
                    "machine",
                    models.ForeignKey(
                        db_index=False,
                        on_delete=django.db.models.deletion.CASCADE,
                        related_name="commands",
                        to="stalework.machine",
                    ),
                ),
            ],
        ),
        migrations.CreateModel(
            name="Escalation",
            fields=[
                (
                    "id",
                    models.BigAutoField(
                        auto_created=True, primary_key=True, serialize=False, verbose_name="ID"
                    ),
                ),
                ("kind", models.CharField(blank=True, max_length=16)),
                ("subject", models.CharField(blank=True, max_length=255)),
                ("title", models.TextField()),
                (
                    "holder",
                    models.CharField(
                        blank=True, help_text="Groups one holder's beads.", max_length=255
                    ),
                ),
                (
                    "bundle",
                    models.CharField(
                        blank=True,
                        help_text="`backlog`, or the key of an incident. Those of one bundle share a row.",
                        max_length=32,
                    ),
                ),
                (
                    "severity",
                    models.PositiveSmallIntegerField(
                        choices=[(0, "Critical"), (1, "High"), (2, "Low")]
                    ),
                ),
                ("reason", models.TextField()),
                (
                    "detail",
                    models.TextField(
                        blank=True, help_text="The reason without the idle time, if it differs."
                    ),
                ),
                ("cause", models.CharField(max_length=32)),
                (
                    "question_number",
                    models.PositiveIntegerField(default=0, help_text="The waiting agent's."),
                ),
                ("holds_up", models.PositiveIntegerField(default=0)),
                ("stalled_since", models.DateTimeField()),
                (
                    "suggestion",
                    models.CharField(blank=True, help_text="The proposed decision.", max_length=16),
                ),
                ("suggestion_reason", models.TextField(blank=True)),
                ("suggested_assignee", models.CharField(blank=True, max_length=255)),
                (
                    "state",
                    models.CharField(
                        choices=[
                            ("open", "Open"),
                            ("acknowledged", "Acknowledged"),
                            ("snoozed", "Snoozed"),
                            ("resolved", "Resolved"),
                        ],
                        default="open",
                        max_length=16,
                    ),
                ),
                ("opened_at", models.DateTimeField(default=django.utils.timezone.now)),
                (
                    "decided_at",
                    models.DateTimeField(
                        blank=True, help_text="A person's first decision.", null=True
                    ),
                ),
                ("resolved_at", models.DateTimeField(blank=True, null=True)),
                ("resolution", models.TextField(blank=True)),
                ("reminders", models.PositiveSmallIntegerField(default=0)),
                (
                    "due_at",
                    models.DateTimeField(
                        blank=True,
                        help_text="The next reminder, or the end of a snooze or a lapse.",
                        null=True,
                    ),
                ),
                (
                    "timed_from",
                    models.DateTimeField(
                        blank=True, help_text="When it was last mailed, or acknowledged.", null=True
                    ),
                ),
                ("version", models.PositiveIntegerField(default=1)),
                ("carrier", models.CharField(blank=True, max_length=16)),
                (
                    "carried_by",
                    models.CharField(blank=True, max_length=255, verbose_name="decided by"),
                ),
                ("carried_at", models.DateTimeField(blank=True, null=True)),
                (
                    "carried_until",
                    models.DateTimeField(
                        blank=True,
                        help_text="Its deadline. Empty once it is back, or put off.",
                        null=True,
                    ),
                ),
                (
                    "carried_to_iteration",
                    models.PositiveIntegerField(
                        blank=True,
                        help_text="By which a goal's guidance has had its chance.",
                        null=True,
                    ),
                ),
                (
                    "came_back",
                    models.TextField(
                        blank=True, help_text="Why the last decision did not settle it."
                    ),
                ),
                (
                    "agent",
                    models.ForeignKey(
                        blank=True,
                        null=True,
                        on_delete=django.db.models.deletion.SET_NULL,
                        to="stalework.agent",
                    ),
                ),
                (
                    "assigned_to",
                    models.ForeignKey(
                        blank=True,
                        null=True,
                        on_delete=django.db.models.deletion.SET_NULL,
                        to=settings.AUTH_USER_MODEL,
                    ),
                ),
                (
                    "bead",
                    models.ForeignKey(
                        blank=True,
                        null=True,
                        on_delete=django.db.models.deletion.SET_NULL,
                        to="stalework.bead",
                    ),
                ),
                (
                    "change",
                    models.ForeignKey(
                        blank=True,
                        db_index=False,
                        null=True,
                        on_delete=django.db.models.deletion.SET_NULL,
                        related_name="+",
                        to="stalework.change",
                    ),
                ),
                (
                    "command",
                    models.ForeignKey(
                        blank=True,
                        db_index=False,
                        null=True,
                        on_delete=django.db.models.deletion.SET_NULL,
                        related_name="+",
                        to="stalework.command",
                    ),
                ),
                (
                    "consultation",
                    models.ForeignKey(
                        blank=True,
                        db_index=False,
                        null=True,
                        on_delete=django.db.models.deletion.SET_NULL,
                        related_name="+",
                        to="stalework.consultation",
                    ),
                ),
                (
                    "gap",
                    models.ForeignKey(
                        blank=True,
                        null=True,
                        on_delete=django.db.models.deletion.SET_NULL,
                        to="stalework.gap",
                    ),
                ),
            ],
        ),
        migrations.CreateModel(
            name="Alert",
            fields=[
                (
                    "id",
                    models.BigAutoField(
                        auto_created=True, primary_key=True, serialize=False, verbose_name="ID"
                    ),
                ),
                (
                    "kind",
                    models.CharField(
                        choices=[
                            ("opened", "Opened"),
                            ("reopened", "Reopened"),
                            ("reminder", "Reminder"),
                            ("last_reminder", "Last Reminder"),
                            ("assigned", "Assigned"),
                            ("consultation", "Consultation"),
                            ("reassigned", "Reassigned"),
                        ],
                        max_length=16,
                    ),
                ),
                (
                    "severity",
                    models.PositiveSmallIntegerField(
                        choices=[(0, "Critical"), (1, "High"), (2, "Low")]
                    ),
                ),
                (
                    "decided_by",
                    models.CharField(
                        blank=True,
                        help_text="Whose decision came back, and who is told at once.",
                        max_length=255,
                    ),
                ),
                ("at", models.DateTimeField(default=django.utils.timezone.now)),
                (
                    "addressed_at",
                    models.DateTimeField(blank=True, help_text="To people, or dropped.", null=True),
                ),
                (
                    "announced_at",
                    models.DateTimeField(blank=True, help_text="To the channels.", null=True),
                ),
                (
                    "change",
                    models.ForeignKey(
                        blank=True,
                        null=True,
                        on_delete=django.db.models.deletion.CASCADE,
                        related_name="alerts",
                        to="stalework.change",
                    ),
                ),
                (
                    "consultation",
                    models.ForeignKey(
                        blank=True,
                        null=True,
                        on_delete=django.db.models.deletion.CASCADE,
                        related_name="alerts",
                        to="stalework.consultation",
                    ),
                ),
                (
                    "escalation",
                    models.ForeignKey(
                        blank=True,
                        null=True,
                        on_delete=django.db.models.deletion.CASCADE,
                        related_name="alerts",
                        to="stalework.escalation",
                    ),
                ),
                (
                    "project",
                    models.ForeignKey(
                        on_delete=django.db.models.deletion.CASCADE,
                        related_name="alerts",
                        to="stalework.project",
                    ),
                ),
            ],
        ),
        migrations.AddField(
            model_name="consultation",
            name="gap",
            field=models.ForeignKey(
                blank=True,
                null=True,
                on_delete=django.db.models.deletion.CASCADE,
                related_name="consultations",
                to="stalework.gap",
            ),
        ),
        migrations.CreateModel(
            name="Attempt",
            fields=[
                (
                    "id",
                    models.BigAutoField(
                        auto_created=True, primary_key=True, serialize=False, verbose_name="ID"
                    ),
                ),
                ("iteration", models.PositiveIntegerField(blank=True, null=True)),
                ("answer", models.TextField()),
                ("shortfall", models.TextField(blank=True, verbose_name="why it fell short")),
                (
                    "by",
                    models.CharField(
                        blank=True, help_text="Empty when the loop reported it.", max_length=255
                    ),
                ),
                ("at", models.DateTimeField(blank=True, null=True)),
                (
                    "gap",
                    models.ForeignKey(
                        on_delete=django.db.models.deletion.CASCADE,
                        related_name="attempts",
                        to="stalework.gap",
                    ),
                ),
            ],
            options={
                "ordering": [models.OrderBy(models.F("iteration"), nulls_first=True), "pk"],
            },
        ),
        migrations.CreateModel(
            name="Goal",
            fields=[
                (
                    "id",
                    models.BigAutoField(
                        auto_created=True, primary_key=True, serialize=False, verbose_name="ID"
                    ),
                ),
                ("key", models.CharField(max_length=255, verbose_name="id")),
                (
                    "version",
                    models.PositiveIntegerField(default=1, help_text="Moves with each decision."),
                ),
                (
                    "noticed_at",
                    models.DateTimeField(
                        default=django.utils.timezone.now,
                        editable=False,
                        help_text="When Stalework first saw it.",
                    ),
                ),
                ("gone_at", models.DateTimeField(blank=True, null=True)),
                (
                    "level",
                    models.CharField(
                        choices=[("ok", "Ok"), ("warning", "Warning"), ("stale", "Stale")],
                        default="ok",
                        max_length=8,
                    ),
                ),
                ("reason", models.TextField(blank=True)),
                (
                    "detail",
                    models.TextField(
                        blank=True, help_text="The reason without the idle time, if it differs."
                    ),
                ),
                ("cause", models.CharField(blank=True, max_length=32)),
                ("stalled_since", models.DateTimeField(blank=True, null=True)),
                (
                    "due_at",
                    models.DateTimeField(
                        blank=True,
                        default=django.utils.timezone.now,
                        help_text="When the patrol next looks at it.",
                        null=True,
                    ),
                ),
                ("summary", models.TextField(blank=True)),
                (
                    "source_severity",
                    models.CharField(blank=True, max_length=255, verbose_name="severity"),
                ),
                (
                    "source_status",
                    models.CharField(blank=True, max_length=255, verbose_name="status"),
                ),
                (
                    "command",
                    models.TextField(
                        blank=True, help_text="Shown, never run.", verbose_name="detection command"
                    ),
                ),
                ("target", models.JSONField(blank=True, null=True)),
                (
                    "direction",
                    models.CharField(
                        blank=True,
                        choices=[("lower", "Lower is better"), ("higher", "Higher is better")],
                        help_text="Left empty, it is inferred from the target and the values.",
                        max_length=16,
                    ),
                ),
                (
                    "unmet",
                    models.BooleanField(
                        default=False, help_text="Its loop measured that the target is missed."
                    ),
                ),
                (
                    "checkpoint",
                    models.TextField(
                        blank=True, help_text="What its loop has asked a person, and waits for."
                    ),
                ),
                ("current", models.JSONField(blank=True, null=True)),
                ("iteration", models.PositiveIntegerField(default=0)),
                ("last_iteration_at", models.DateTimeField(blank=True, null=True)),
                ("five_whys", models.JSONField(blank=True, default=list)),
                ("convergence", models.CharField(blank=True, max_length=255)),
                ("blockers", models.TextField(blank=True)),
                ("snippets", models.JSONField(blank=True, default=list)),
                ("goal_path", models.TextField(blank=True)),
                ("progress_path", models.TextField(blank=True)),
                ("digest", models.CharField(blank=True, max_length=32)),
                (
                    "running_at",
                    models.DateTimeField(
                        blank=True,
                        help_text="When its loop last showed that it runs. Empty once that has ended or was interrupted, and the goal is then never quiet.",
                        null=True,
                    ),
                ),
                (
                    "runner",
                    models.CharField(
                        blank=True,
                        db_default="",
                        default="",
                        help_text="Where `stalework loop` runs it, until that ends.",
                        max_length=255,
                    ),
                ),
                ("gauge", models.CharField(blank=True, max_length=16)),
                ("metric", models.CharField(blank=True, max_length=255)),
                ("edition", models.CharField(blank=True, max_length=32)),
                ("edition_seen_at", models.DateTimeField(blank=True, null=True)),
                ("progress_iteration", models.PositiveIntegerField(default=0)),
                ("progress_mark", models.CharField(blank=True, max_length=32)),
                ("folder", models.TextField(blank=True)),
                ("advice_note", models.TextField(blank=True)),
                ("can_stop", models.BooleanField(default=False)),
                (
                    "guidance",
                    models.JSONField(blank=True, null=True, verbose_name="next fix guidance"),
                ),
                (
                    "guidance_read_iteration",
                    models.PositiveIntegerField(
                        blank=True,
                        help_text="The iteration at which the guidance reached the loop.",
                        null=True,
                    ),
                ),
                (
                    "advice_digest",
                    models.CharField(
                        blank=True,
                        help_text="Of the advice last sent to the progress file.",
                        max_length=32,
                    ),
                ),
                ("deferred_at", models.DateTimeField(blank=True, null=True)),
                ("deferred_iteration", models.PositiveIntegerField(default=0)),
                (
                    "stopped_by",
                    models.CharField(
                        blank=True,
                        db_default="",
                        default="",
                        help_text="Makes the deferral a Stop, which lasts only until its loop is started again.",
                        max_length=255,
                    ),
                ),
                ("restart_iteration", models.PositiveIntegerField(default=0)),
                ("restarted_at", models.DateTimeField(blank=True, null=True)),
                ("pattern", models.CharField(blank=True, max_length=16)),
                (
                    "gist",
                    models.CharField(
                        blank=True,
                        help_text="A digest of what there is to decide, if anything.",
                        max_length=32,
                    ),
                ),
                (
                    "reporter",
                    models.ForeignKey(
                        blank=True,
                        help_text="Who last reported an attempt.",
                        null=True,
                        on_delete=django.db.models.deletion.SET_NULL,
                        to="stalework.agent",
                    ),
                ),
            ],
        ),
        migrations.AddField(
            model_name="escalation",
            name="goal",
            field=models.ForeignKey(
                blank=True,
                null=True,
                on_delete=django.db.models.deletion.SET_NULL,
                to="stalework.goal",
            ),
        ),
        migrations.AddField(
            model_name="consultation",
            name="goal",
            field=models.ForeignKey(
                blank=True,
                null=True,
                on_delete=django.db.models.deletion.CASCADE,
                related_name="consultations",
                to="stalework.goal",
            ),
        ),
        migrations.AddField(
            model_name="change",
            name="goal",
            field=models.ForeignKey(
                blank=True,
                null=True,
                on_delete=django.db.models.deletion.SET_NULL,
                to="stalework.goal",
            ),
        ),
        migrations.CreateModel(
            name="Heartbeat",
            fields=[
                (
                    "id",
                    models.BigAutoField(
                        auto_created=True, primary_key=True, serialize=False, verbose_name="ID"
                    ),
                ),
                ("at", models.DateTimeField(db_index=True)),
                ("run", models.CharField(blank=True, max_length=255)),
                (
                    "state",
                    models.CharField(
                        choices=[
                            ("working", "Working"),
                            ("waiting", "Waiting"),
                            ("paused", "Paused"),
                            ("exited", "Exited"),
                        ],
                        max_length=16,
                    ),
                ),
                ("bead_key", models.CharField(blank=True, max_length=255, verbose_name="bead")),
                ("note", models.TextField(blank=True)),
                (
                    "ignored",
                    models.BooleanField(default=False, help_text="It was not the current run's."),
                ),
                (
                    "agent",
                    models.ForeignKey(
                        on_delete=django.db.models.deletion.CASCADE,
                        related_name="heartbeats",
                        to="stalework.agent",
                    ),
                ),
            ],
        ),
        migrations.CreateModel(
            name="Iteration",
            fields=[
                (
                    "id",
                    models.BigAutoField(
                        auto_created=True, primary_key=True, serialize=False, verbose_name="ID"
                    ),
                ),
                ("number", models.PositiveIntegerField()),
                ("result", models.CharField(blank=True, max_length=255)),
                ("value", models.JSONField(blank=True, null=True)),
                ("approach", models.TextField(blank=True)),
                ("why", models.TextField(blank=True, verbose_name="why it failed")),
                ("files", models.JSONField(blank=True, default=list)),
                ("at", models.DateTimeField(blank=True, null=True)),
                (
                    "goal",
                    models.ForeignKey(
                        on_delete=django.db.models.deletion.CASCADE,
                        related_name="iterations",
                        to="stalework.goal",
                    ),
                ),
            ],
            options={
                "ordering": ["number"],
            },
        ),
        migrations.CreateModel(
            name="KnownGap",
            fields=[
                (
                    "id",
                    models.BigAutoField(
                        auto_created=True, primary_key=True, serialize=False, verbose_name="ID"
                    ),
                ),
                ("reason", models.TextField(blank=True)),
                ("decision", models.TextField(blank=True)),
                ("iteration", models.PositiveIntegerField(blank=True, null=True)),
                (
                    "by",
                    models.CharField(
                        blank=True, help_text="Empty when found in the spec.", max_length=255
                    ),
                ),
                ("at", models.DateTimeField(default=django.utils.timezone.now)),
                ("review_on", models.DateField(blank=True, db_index=True, null=True)),
                ("reopened_at", models.DateTimeField(blank=True, null=True)),
                (
                    "gap",
                    models.ForeignKey(
                        on_delete=django.db.models.deletion.CASCADE,
                        related_name="acceptances",
                        to="stalework.gap",
                    ),
                ),
            ],
        ),
        migrations.CreateModel(
            name="Message",
            fields=[
                (
                    "id",
                    models.BigAutoField(
                        auto_created=True, primary_key=True, serialize=False, verbose_name="ID"
                    ),
                ),
                (
                    "kind",
                    models.CharField(
                        choices=[
                            ("ping", "Ping"),
                            ("reply", "Reply"),
                            ("notice", "Notice"),
                            ("handover", "Hand-over"),
                            ("guidance", "Guidance"),
                        ],
                        max_length=16,
                    ),
                ),
                ("text", models.TextField()),
                (
                    "question",
                    models.TextField(blank=True, help_text="The one that this replies to."),
                ),
                ("question_number", models.PositiveIntegerField(blank=True, null=True)),
                (
                    "outdated",
                    models.BooleanField(
                        default=False,
                        help_text="The agent asked another question before it read this reply.",
                    ),
                ),
                ("by", models.CharField(max_length=255)),
                ("at", models.DateTimeField(default=django.utils.timezone.now)),
                (
                    "state",
                    models.CharField(
                        choices=[
                            ("queued", "Queued"),
                            ("delivered", "Delivered"),
                            ("answered", "Answered"),
                        ],
                        default="queued",
                        max_length=16,
                    ),
                ),
                ("delivered_at", models.DateTimeField(blank=True, null=True)),
                (
                    "acted_at",
                    models.DateTimeField(
                        blank=True, help_text="Its run's first activity after delivery.", null=True
                    ),
                ),
                ("answer", models.TextField(blank=True)),
                ("answered_at", models.DateTimeField(blank=True, null=True)),
                (
                    "error",
                    models.TextField(blank=True, help_text="Why the ping command last failed."),
                ),
                (
                    "agent",
                    models.ForeignKey(
                        db_index=False,
                        on_delete=django.db.models.deletion.CASCADE,
                        related_name="messages",
                        to="stalework.agent",
                    ),
                ),
                (
                    "bead",
                    models.ForeignKey(
                        blank=True,
                        null=True,
                        on_delete=django.db.models.deletion.SET_NULL,
                        related_name="messages",
                        to="stalework.bead",
                    ),
                ),
            ],
        ),
        migrations.AddField(
            model_name="goal",
            name="guidance_message",
            field=models.ForeignKey(
                blank=True,
                null=True,
                on_delete=django.db.models.deletion.SET_NULL,
                related_name="+",
                to="stalework.message",
            ),
        ),
        migrations.AddField(
            model_name="escalation",
            name="message",
            field=models.ForeignKey(
                blank=True,
                db_index=False,
                null=True,
                on_delete=django.db.models.deletion.SET_NULL,
                related_name="+",
                to="stalework.message",
            ),
        ),
        migrations.CreateModel(
            name="Membership",
            fields=[
                (
                    "id",
                    models.BigAutoField(
                        auto_created=True, primary_key=True, serialize=False, verbose_name="ID"
                    ),
                ),
                (
                    "role",
                    models.CharField(
                        choices=[
                            ("viewer", "Viewer"),
                            ("reviewer", "Reviewer"),
                            ("admin", "Admin"),
                        ],
                        max_length=16,
                    ),
                ),
                ("alerts", models.BooleanField(default=True)),
                (
                    "least_severity",
                    models.PositiveSmallIntegerField(
                        choices=[(0, "Critical"), (1, "High"), (2, "Low")], default=2
                    ),
                ),
                (
                    "unsubscribed",
                    models.BooleanField(
                        default=False,
                        help_text="They switched the alerts off, so no new role switches them on.",
                    ),
                ),
                (
                    "user",
                    models.ForeignKey(
                        on_delete=django.db.models.deletion.CASCADE,
                        related_name="memberships",
                        to=settings.AUTH_USER_MODEL,
                    ),
                ),
                (
                    "project",
                    models.ForeignKey(
                        on_delete=django.db.models.deletion.CASCADE,
                        related_name="memberships",
                        to="stalework.project",
                    ),
                ),
            ],
        ),
        migrations.AddField(
            model_name="machine",
            name="project",
            field=models.ForeignKey(
                on_delete=django.db.models.deletion.CASCADE,
                related_name="machines",
                to="stalework.project",
            ),
        ),
        migrations.CreateModel(
            name="Link",
            fields=[
                (
                    "id",
                    models.BigAutoField(
                        auto_created=True, primary_key=True, serialize=False, verbose_name="ID"
                    ),
                ),
                ("key", models.CharField(max_length=255)),
                ("target", models.CharField(max_length=255)),
                (
                    "project",
                    models.ForeignKey(
                        db_index=False,
                        on_delete=django.db.models.deletion.CASCADE,
                        related_name="links",
                        to="stalework.project",
                    ),
                ),
            ],
        ),
        migrations.CreateModel(
            name="Invitation",
            fields=[
                (
                    "id",
                    models.BigAutoField(
                        auto_created=True, primary_key=True, serialize=False, verbose_name="ID"
                    ),
                ),
                ("email", models.EmailField(max_length=254)),
                (
                    "role",
                    models.CharField(
                        choices=[
                            ("viewer", "Viewer"),
                            ("reviewer", "Reviewer"),
                            ("admin", "Admin"),
                        ],
                        max_length=16,
                    ),
                ),
                ("digest", models.CharField(editable=False, max_length=64, unique=True)),
                ("invited_by", models.CharField(max_length=255)),
                ("expires_at", models.DateTimeField()),
                (
                    "inviter",
                    models.ForeignKey(
                        blank=True,
                        null=True,
                        on_delete=django.db.models.deletion.SET_NULL,
                        related_name="+",
                        to=settings.AUTH_USER_MODEL,
                    ),
                ),
                (
                    "project",
                    models.ForeignKey(
                        on_delete=django.db.models.deletion.CASCADE,
                        related_name="invitations",
                        to="stalework.project",
                    ),
                ),
            ],
        ),
        migrations.AddField(
            model_name="goal",
            name="project",
            field=models.ForeignKey(
                on_delete=django.db.models.deletion.CASCADE,
                related_name="%(class)ss",
                to="stalework.project",
            ),
        ),
        migrations.AddField(
            model_name="gap",
            name="project",
            field=models.ForeignKey(
                on_delete=django.db.models.deletion.CASCADE,
                related_name="%(class)ss",
                to="stalework.project",
            ),
        ),
        migrations.AddField(
            model_name="escalation",
            name="project",
            field=models.ForeignKey(
                on_delete=django.db.models.deletion.CASCADE,
                related_name="escalations",
                to="stalework.project",
            ),
        ),
        migrations.CreateModel(
            name="Delivery",
            fields=[
                (
                    "id",
                    models.BigAutoField(
                        auto_created=True, primary_key=True, serialize=False, verbose_name="ID"
                    ),
                ),
                (
                    "kind",
                    models.CharField(
                        choices=[
                            ("alert", "Alert"),
                            ("summary", "Daily summary"),
                            ("test", "Test"),
                        ],
                        default="alert",
                        max_length=16,
                    ),
                ),
                (
                    "state",
                    models.CharField(
                        choices=[
                            ("pending", "Pending"),
                            ("sent", "Sent"),
                            ("refused", "Refused"),
                            ("dropped", "Dropped"),
                        ],
                        default="pending",
                        max_length=16,
                    ),
                ),
                ("at", models.DateTimeField(default=django.utils.timezone.now)),
                ("due_at", models.DateTimeField(default=django.utils.timezone.now)),
                ("tried_at", models.DateTimeField(blank=True, null=True)),
                ("sent_at", models.DateTimeField(blank=True, null=True)),
                ("tries", models.PositiveIntegerField(default=0)),
                ("error", models.TextField(blank=True)),
                ("alerts", models.ManyToManyField(related_name="deliveries", to="stalework.alert")),
                (
                    "channel",
                    models.ForeignKey(
                        blank=True,
                        null=True,
                        on_delete=django.db.models.deletion.CASCADE,
                        to="stalework.channel",
                    ),
                ),
                (
                    "user",
                    models.ForeignKey(
                        blank=True,
                        null=True,
                        on_delete=django.db.models.deletion.CASCADE,
                        to=settings.AUTH_USER_MODEL,
                    ),
                ),
                (
                    "project",
                    models.ForeignKey(
                        on_delete=django.db.models.deletion.CASCADE,
                        related_name="deliveries",
                        to="stalework.project",
                    ),
                ),
            ],
            options={
                "verbose_name_plural": "deliveries",
            },
        ),
        migrations.AddField(
            model_name="consultation",
            name="project",
            field=models.ForeignKey(
                on_delete=django.db.models.deletion.CASCADE,
                related_name="consultations",
                to="stalework.project",
            ),
        ),
        migrations.AddField(
            model_name="channel",
            name="project",
            field=models.ForeignKey(
                on_delete=django.db.models.deletion.CASCADE,
                related_name="channels",
                to="stalework.project",
            ),
        ),
        migrations.AddField(
            model_name="change",
            name="project",
            field=models.ForeignKey(
                on_delete=django.db.models.deletion.CASCADE,
                related_name="changes",
                to="stalework.project",
            ),
        ),
        migrations.AddField(
            model_name="bead",
            name="project",
            field=models.ForeignKey(
                on_delete=django.db.models.deletion.CASCADE,
                related_name="%(class)ss",
                to="stalework.project",
            ),
        ),
        migrations.AddField(
            model_name="agent",
            name="project",
            field=models.ForeignKey(
                on_delete=django.db.models.deletion.CASCADE,
                related_name="agents",
                to="stalework.project",
            ),
        ),
        migrations.CreateModel(
            name="Run",
            fields=[
                (
                    "id",
                    models.BigAutoField(
                        auto_created=True, primary_key=True, serialize=False, verbose_name="ID"
                    ),
                ),
                (
                    "key",
                    models.CharField(
                        help_text="Its first session id.", max_length=255, verbose_name="id"
                    ),
                ),
                (
                    "session",
                    models.CharField(
                        help_text="Its latest. `/clear` gives a new one.", max_length=255
                    ),
                ),
                (
                    "version",
                    models.PositiveIntegerField(default=1, help_text="Moves with each decision."),
                ),
                ("program", models.CharField(max_length=32)),
                ("folder", models.TextField(blank=True)),
                ("branch", models.CharField(blank=True, max_length=255)),
                ("unpushed", models.BooleanField(default=False)),
                (
                    "can_wake",
                    models.BooleanField(
                        default=False, help_text="Mail reaches it while it is idle."
                    ),
                ),
                (
                    "attach",
                    models.TextField(
                        blank=True, help_text="The command with which a person opens it."
                    ),
                ),
                (
                    "state",
                    models.CharField(
                        choices=[
                            ("working", "Working"),
                            ("waiting", "Waiting"),
                            ("looping", "Looping"),
                            ("paused", "Paused"),
                            ("ready", "Ready"),
                            ("exited", "Exited"),
                            ("dead", "Dead"),
                        ],
                        default="ready",
                        max_length=16,
                    ),
                ),
                (
                    "waits_for",
                    models.CharField(
                        blank=True,
                        choices=[
                            ("permission", "Permission"),
                            ("answer", "Answer"),
                            ("idle", "Idle"),
                        ],
                        max_length=16,
                    ),
                ),
                ("state_since", models.DateTimeField(default=django.utils.timezone.now)),
                ("started_at", models.DateTimeField(default=django.utils.timezone.now)),
                (
                    "active_at",
                    models.DateTimeField(
                        default=django.utils.timezone.now, help_text="Its last event of any kind."
                    ),
                ),
                (
                    "worked_at",
                    models.DateTimeField(
                        blank=True, help_text="Its last tool use outside a loop.", null=True
                    ),
                ),
                (
                    "is_lost",
                    models.BooleanField(
                        default=False, help_text="Its watcher has lost sight of it."
                    ),
                ),
                (
                    "attended",
                    models.BooleanField(
                        default=False, help_text="A person followed up at the terminal."
                    ),
                ),
                (
                    "wakes_itself",
                    models.BooleanField(default=False, help_text="It has work in the background."),
                ),
                (
                    "tool",
                    models.CharField(
                        blank=True, help_text="Running, or asked about.", max_length=255
                    ),
                ),
                ("line", models.TextField(blank=True)),
                ("tool_since", models.DateTimeField(blank=True, null=True)),
                (
                    "question",
                    models.TextField(blank=True, help_text="Or the request for permission."),
                ),
                (
                    "question_number",
                    models.PositiveIntegerField(default=0, help_text="Moves with each question."),
                ),
                (
                    "request",
                    models.CharField(
                        blank=True,
                        help_text="Set while the page can approve or deny it.",
                        max_length=255,
                    ),
                ),
                ("last_message", models.TextField(blank=True)),
                (
                    "error",
                    models.CharField(
                        blank=True, help_text="The code of what paused it.", max_length=64
                    ),
                ),
                ("error_line", models.TextField(blank=True)),
                (
                    "loops",
                    models.PositiveIntegerField(
                        default=0, help_text="How often it was found looping."
                    ),
                ),
                (
                    "loop_since",
                    models.DateTimeField(blank=True, help_text="Empty once it is over.", null=True),
                ),
                ("loop_subagent", models.CharField(blank=True, max_length=255)),
                ("loop_line", models.TextField(blank=True)),
                ("loop_failure", models.TextField(blank=True)),
                ("loop_count", models.PositiveIntegerField(default=0)),
                (
                    "told_loop",
                    models.PositiveIntegerField(
                        default=0, help_text="The last that it was told of."
                    ),
                ),
                ("told_at", models.DateTimeField(blank=True, null=True)),
                (
                    "due_at",
                    models.DateTimeField(
                        blank=True, help_text="When it is next judged.", null=True
                    ),
                ),
                (
                    "agent",
                    models.ForeignKey(
                        on_delete=django.db.models.deletion.CASCADE,
                        related_name="hooked_runs",
                        to="stalework.agent",
                    ),
                ),
                (
                    "machine",
                    models.ForeignKey(
                        db_index=False,
                        on_delete=django.db.models.deletion.CASCADE,
                        related_name="runs",
                        to="stalework.machine",
                    ),
                ),
                (
                    "project",
                    models.ForeignKey(
                        on_delete=django.db.models.deletion.CASCADE,
                        related_name="runs",
                        to="stalework.project",
                    ),
                ),
            ],
        ),
        migrations.AddField(
            model_name="message",
            name="run",
            field=models.ForeignKey(
                blank=True,
                help_text="The one run that it is for. Only that run's machine is given it.",
                null=True,
                on_delete=django.db.models.deletion.CASCADE,
                related_name="messages",
                to="stalework.run",
            ),
        ),
        migrations.AddField(
            model_name="escalation",
            name="run",
            field=models.ForeignKey(
                blank=True,
                null=True,
                on_delete=django.db.models.deletion.SET_NULL,
                to="stalework.run",
            ),
        ),
        migrations.AddField(
            model_name="consultation",
            name="run",
            field=models.ForeignKey(
                blank=True,
                null=True,
                on_delete=django.db.models.deletion.CASCADE,
                related_name="consultations",
                to="stalework.run",
            ),
        ),
        migrations.AddField(
            model_name="command",
            name="run",
            field=models.ForeignKey(
                blank=True,
                help_text="For a start, the run that last held the bead.",
                null=True,
                on_delete=django.db.models.deletion.SET_NULL,
                related_name="commands",
                to="stalework.run",
            ),
        ),
        migrations.CreateModel(
            name="Claim",
            fields=[
                (
                    "id",
                    models.BigAutoField(
                        auto_created=True, primary_key=True, serialize=False, verbose_name="ID"
                    ),
                ),
                ("bead_key", models.CharField(db_index=True, max_length=255, verbose_name="bead")),
                ("at", models.DateTimeField()),
                (
                    "confirmed_at",
                    models.DateTimeField(blank=True, help_text="By the tracker.", null=True),
                ),
                (
                    "assignee",
                    models.CharField(
                        blank=True, help_text="When it was confirmed.", max_length=255
                    ),
                ),
                ("nudged_at", models.DateTimeField(blank=True, null=True)),
                ("ended_at", models.DateTimeField(blank=True, null=True)),
                (
                    "run",
                    models.ForeignKey(
                        on_delete=django.db.models.deletion.CASCADE,
                        related_name="claims",
                        to="stalework.run",
                    ),
                ),
            ],
        ),
        migrations.AddField(
            model_name="change",
            name="run",
            field=models.ForeignKey(
                blank=True,
                null=True,
                on_delete=django.db.models.deletion.SET_NULL,
                to="stalework.run",
            ),
        ),
        migrations.AddField(
            model_name="bead",
            name="run",
            field=models.ForeignKey(
                blank=True,
                db_index=False,
                null=True,
                on_delete=django.db.models.deletion.SET_NULL,
                related_name="held_beads",
                to="stalework.run",
            ),
        ),
        migrations.CreateModel(
            name="RunSession",
            fields=[
                (
                    "id",
                    models.BigAutoField(
                        auto_created=True, primary_key=True, serialize=False, verbose_name="ID"
                    ),
                ),
                ("key", models.CharField(max_length=255)),
                (
                    "project",
                    models.ForeignKey(
                        db_index=False,
                        on_delete=django.db.models.deletion.CASCADE,
                        related_name="+",
                        to="stalework.project",
                    ),
                ),
                (
                    "run",
                    models.ForeignKey(
                        on_delete=django.db.models.deletion.CASCADE,
                        related_name="sessions",
                        to="stalework.run",
                    ),
                ),
            ],
        ),
        migrations.CreateModel(
            name="Source",
            fields=[
                (
                    "id",
                    models.BigAutoField(
                        auto_created=True, primary_key=True, serialize=False, verbose_name="ID"
                    ),
                ),
                ("key", models.CharField(max_length=64, verbose_name="format")),
                (
                    "part",
                    models.CharField(
                        choices=[
                            ("repository", "Repository"),
                            ("beads", "Beads"),
                            ("specs", "Specs"),
                            ("goals", "Goals"),
                        ],
                        help_text="The kind of item it yields.",
                        max_length=16,
                    ),
                ),
                ("origin", models.TextField(blank=True, help_text="What was read, or looked for.")),
                (
                    "state",
                    models.CharField(
                        choices=[
                            ("current", "Current"),
                            ("absent", "Nothing to read"),
                            ("unreadable", "Unreadable"),
                            ("empty", "Suddenly empty"),
                            ("truncated", "Cut short"),
                        ],
                        default="absent",
                        max_length=16,
                    ),
                ),
                ("error", models.TextField(blank=True)),
                ("problems", models.JSONField(blank=True, default=list)),
                ("fingerprint", models.CharField(blank=True, max_length=255)),
                (
                    "digest",
                    models.CharField(
                        blank=True, help_text="Of the reading that its rows hold.", max_length=255
                    ),
                ),
                ("item_count", models.PositiveIntegerField(default=0)),
                (
                    "newest_at",
                    models.DateTimeField(
                        blank=True, help_text="Its newest bead's time.", null=True
                    ),
                ),
                (
                    "loss_accepted",
                    models.BooleanField(default=False, help_text="Believe the next, smaller read."),
                ),
                ("synced_at", models.DateTimeField(blank=True, null=True)),
                (
                    "read_at",
                    models.DateTimeField(
                        blank=True, help_text="The last read that worked.", null=True
                    ),
                ),
                (
                    "period",
                    models.DurationField(
                        blank=True, help_text="Set if pushed from elsewhere.", null=True
                    ),
                ),
                ("branch", models.CharField(blank=True, max_length=255)),
                ("committed_at", models.DateTimeField(blank=True, null=True)),
                (
                    "looks",
                    models.JSONField(
                        blank=True,
                        help_text="Where each clone stood when it last looked for work.",
                        null=True,
                    ),
                ),
                (
                    "project",
                    models.ForeignKey(
                        on_delete=django.db.models.deletion.CASCADE,
                        related_name="sources",
                        to="stalework.project",
                    ),
                ),
            ],
        ),
        migrations.AddField(
            model_name="goal",
            name="source",
            field=models.ForeignKey(
                blank=True,
                db_index=False,
                null=True,
                on_delete=django.db.models.deletion.RESTRICT,
                related_name="%(class)ss",
                to="stalework.source",
            ),
        ),
        migrations.AddField(
            model_name="gap",
            name="source",
            field=models.ForeignKey(
                blank=True,
                db_index=False,
                null=True,
                on_delete=django.db.models.deletion.RESTRICT,
                related_name="%(class)ss",
                to="stalework.source",
            ),
        ),
        migrations.AddField(
            model_name="escalation",
            name="source",
            field=models.ForeignKey(
                blank=True,
                null=True,
                on_delete=django.db.models.deletion.SET_NULL,
                to="stalework.source",
            ),
        ),
        migrations.AddField(
            model_name="change",
            name="source",
            field=models.ForeignKey(
                blank=True,
                null=True,
                on_delete=django.db.models.deletion.SET_NULL,
                to="stalework.source",
            ),
        ),
        migrations.AddField(
            model_name="bead",
            name="source",
            field=models.ForeignKey(
                blank=True,
                db_index=False,
                null=True,
                on_delete=django.db.models.deletion.RESTRICT,
                related_name="%(class)ss",
                to="stalework.source",
            ),
        ),
        migrations.CreateModel(
            name="Spec",
            fields=[
                (
                    "id",
                    models.BigAutoField(
                        auto_created=True, primary_key=True, serialize=False, verbose_name="ID"
                    ),
                ),
                ("key", models.CharField(max_length=255, verbose_name="id")),
                ("title", models.TextField(blank=True)),
                ("spec_path", models.TextField(blank=True)),
                ("index_path", models.TextField(blank=True)),
                (
                    "worktree",
                    models.TextField(
                        blank=True, default="", help_text="Empty for the checkout itself."
                    ),
                ),
                (
                    "checkout",
                    models.TextField(
                        blank=True,
                        default="",
                        help_text="The clone in whose worktrees it was last seen.",
                    ),
                ),
                (
                    "source_status",
                    models.CharField(blank=True, max_length=255, verbose_name="loop status"),
                ),
                (
                    "source_termination",
                    models.TextField(blank=True, verbose_name="termination reason"),
                ),
                ("iteration", models.PositiveIntegerField(blank=True, null=True)),
                ("max_iterations", models.PositiveIntegerField(blank=True, null=True)),
                ("last_activity_at", models.DateTimeField(blank=True, null=True)),
                (
                    "committed_at",
                    models.DateTimeField(blank=True, null=True, verbose_name="last commit"),
                ),
                (
                    "stopped_at",
                    models.DateTimeField(blank=True, help_text="Stopped by a reviewer.", null=True),
                ),
                (
                    "ran_on_at",
                    models.DateTimeField(
                        blank=True,
                        help_text="When the loop was seen to go on after that stop.",
                        null=True,
                    ),
                ),
                ("resumed_at", models.DateTimeField(blank=True, null=True)),
                (
                    "flagged",
                    models.JSONField(blank=True, default=dict, help_text="Last sent to the index."),
                ),
                ("digest", models.CharField(blank=True, max_length=32)),
                ("version", models.PositiveIntegerField(default=1)),
                ("gone_at", models.DateTimeField(blank=True, null=True)),
                (
                    "project",
                    models.ForeignKey(
                        on_delete=django.db.models.deletion.CASCADE,
                        related_name="specs",
                        to="stalework.project",
                    ),
                ),
                (
                    "source",
                    models.ForeignKey(
                        blank=True,
                        null=True,
                        on_delete=django.db.models.deletion.RESTRICT,
                        related_name="specs",
                        to="stalework.source",
                    ),
                ),
            ],
        ),
        migrations.AddField(
            model_name="gap",
            name="spec",
            field=models.ForeignKey(
                on_delete=django.db.models.deletion.CASCADE,
                related_name="gaps",
                to="stalework.spec",
            ),
        ),
        migrations.CreateModel(
            name="Event",
            fields=[
                (
                    "id",
                    models.BigAutoField(
                        auto_created=True, primary_key=True, serialize=False, verbose_name="ID"
                    ),
                ),
                ("kind", models.CharField(blank=True, max_length=16)),
                ("subject", models.CharField(blank=True, max_length=255)),
                ("action", models.CharField(max_length=32)),
                ("text", models.TextField(blank=True)),
                ("by", models.CharField(max_length=255)),
                ("at", models.DateTimeField(default=django.utils.timezone.now)),
                (
                    "agent",
                    models.ForeignKey(
                        blank=True,
                        null=True,
                        on_delete=django.db.models.deletion.SET_NULL,
                        to="stalework.agent",
                    ),
                ),
                (
                    "bead",
                    models.ForeignKey(
                        blank=True,
                        null=True,
                        on_delete=django.db.models.deletion.SET_NULL,
                        to="stalework.bead",
                    ),
                ),
                (
                    "escalation",
                    models.ForeignKey(
                        blank=True,
                        null=True,
                        on_delete=django.db.models.deletion.SET_NULL,
                        related_name="events",
                        to="stalework.escalation",
                    ),
                ),
                (
                    "gap",
                    models.ForeignKey(
                        blank=True,
                        null=True,
                        on_delete=django.db.models.deletion.SET_NULL,
                        to="stalework.gap",
                    ),
                ),
                (
                    "goal",
                    models.ForeignKey(
                        blank=True,
                        null=True,
                        on_delete=django.db.models.deletion.SET_NULL,
                        to="stalework.goal",
                    ),
                ),
                (
                    "project",
                    models.ForeignKey(
                        on_delete=django.db.models.deletion.CASCADE,
                        related_name="events",
                        to="stalework.project",
                    ),
                ),
                (
                    "run",
                    models.ForeignKey(
                        blank=True,
                        null=True,
                        on_delete=django.db.models.deletion.SET_NULL,
                        to="stalework.run",
                    ),
                ),
                (
                    "source",
                    models.ForeignKey(
                        blank=True,
                        null=True,
                        on_delete=django.db.models.deletion.SET_NULL,
                        to="stalework.source",
                    ),
                ),
                (
                    "spec",
                    models.ForeignKey(
                        blank=True,
                        null=True,
                        on_delete=django.db.models.deletion.SET_NULL,
                        to="stalework.spec",
                    ),
                ),
            ],
            options={
                "verbose_name_plural": "history",
            },
        ),
        migrations.AddField(
            model_name="escalation",
            name="spec",
            field=models.ForeignKey(
                blank=True,
                null=True,
                on_delete=django.db.models.deletion.SET_NULL,
                to="stalework.spec",
            ),
        ),
        migrations.AddField(
            model_name="change",
            name="spec",
            field=models.ForeignKey(
                blank=True,
                null=True,
                on_delete=django.db.models.deletion.SET_NULL,
                to="stalework.spec",
            ),
        ),
        migrations.CreateModel(
            name="Step",
            fields=[
                (
                    "id",
                    models.BigAutoField(
                        auto_created=True, primary_key=True, serialize=False, verbose_name="ID"
                    ),
                ),
                (
                    "kind",
                    models.CharField(
                        choices=[
                            ("started", "Started"),
                            ("resumed", "Resumed"),
                            ("prompted", "Prompted"),
                            ("followed_up", "A person followed up"),
                            ("tool", "Tool"),
                            ("permission", "Asked for permission"),
                            ("question", "Asked a question"),
                            ("turn_ended", "Ended its turn"),
                            ("nudged", "Sent on with its bead"),
                            ("paused", "Paused"),
                            ("exited", "Exited"),
                            ("died", "Died"),
                        ],
                        max_length=16,
                    ),
                ),
                ("at", models.DateTimeField()),
                ("tool", models.CharField(blank=True, max_length=255)),
                ("line", models.TextField(blank=True)),
                ("input_hash", models.CharField(blank=True, max_length=128)),
                ("output_hash", models.CharField(blank=True, max_length=128)),
                ("failed", models.BooleanField(blank=True, null=True)),
                ("failure", models.TextField(blank=True)),
                ("subagent", models.CharField(blank=True, max_length=255)),
                (
                    "run",
                    models.ForeignKey(
                        db_index=False,
                        on_delete=django.db.models.deletion.CASCADE,
                        related_name="steps",
                        to="stalework.run",
                    ),
                ),
            ],
        ),
        migrations.CreateModel(
            name="Tally",
            fields=[
                (
                    "id",
                    models.BigAutoField(
                        auto_created=True, primary_key=True, serialize=False, verbose_name="ID"
                    ),
                ),
                ("day", models.DateField()),
                ("gaps", models.PositiveIntegerField(default=0)),
                ("goals", models.PositiveIntegerField(default=0)),
                ("beads", models.PositiveIntegerField(default=0)),
                (
                    "project",
                    models.ForeignKey(
                        on_delete=django.db.models.deletion.CASCADE,
                        related_name="tallies",
                        to="stalework.project",
                    ),
                ),
            ],
        ),
        migrations.CreateModel(
            name="Token",
            fields=[
                (
                    "id",
                    models.BigAutoField(
                        auto_created=True, primary_key=True, serialize=False, verbose_name="ID"
                    ),
                ),
                ("name", models.CharField(max_length=100)),
                (
                    "role",
                    models.CharField(
                        choices=[
                            ("viewer", "Viewer"),
                            ("agent", "Agent"),
                            ("reviewer", "Reviewer"),
                            ("admin", "Admin"),
                        ],
                        max_length=16,
                    ),
                ),
                ("digest", models.CharField(editable=False, max_length=64, unique=True)),
                ("prefix", models.CharField(editable=False, max_length=12)),
                ("created_by", models.CharField(blank=True, max_length=255)),
                ("created_at", models.DateTimeField(default=django.utils.timezone.now)),
                ("last_used_at", models.DateTimeField(blank=True, null=True)),
                ("revoked_at", models.DateTimeField(blank=True, null=True)),
                (
                    "creator",
                    models.ForeignKey(
                        blank=True,
                        null=True,
                        on_delete=django.db.models.deletion.SET_NULL,
                        related_name="+",
                        to=settings.AUTH_USER_MODEL,
                    ),
                ),
                (
                    "project",
                    models.ForeignKey(
                        on_delete=django.db.models.deletion.CASCADE,
                        related_name="tokens",
                        to="stalework.project",
                    ),
                ),
                (
                    "traded_for",
                    models.ForeignKey(
                        blank=True,
                        help_text="The token that enrolled its machine. It goes when that one does.",
                        null=True,
                        on_delete=django.db.models.deletion.CASCADE,
                        related_name="machine_tokens",
                        to="stalework.token",
                    ),
                ),
            ],
        ),
        migrations.AddField(
            model_name="machine",
            name="token",
            field=models.OneToOneField(
                blank=True,
                null=True,
                on_delete=django.db.models.deletion.SET_NULL,
                related_name="machine",
                to="stalework.token",
            ),
        ),
        migrations.AddConstraint(
            model_name="user",
            constraint=models.UniqueConstraint(
                django.db.models.functions.text.Lower("email"), name="user_email_any_case"
            ),
        ),
        migrations.AddConstraint(
            model_name="iteration",
            constraint=models.UniqueConstraint(fields=("goal", "number"), name="one_iteration"),
        ),
        migrations.AddConstraint(
            model_name="knowngap",
            constraint=models.UniqueConstraint(
                condition=models.Q(("reopened_at", None)), fields=("gap",), name="one_acceptance"
            ),
        ),
        migrations.AddConstraint(
            model_name="membership",
            constraint=models.UniqueConstraint(fields=("project", "user"), name="one_membership"),
        ),
        migrations.AddConstraint(
            model_name="link",
            constraint=models.UniqueConstraint(
                fields=("project", "target", "key"), name="one_link"
            ),
        ),
        migrations.AddIndex(
            model_name="delivery",
            index=models.Index(fields=["state", "due_at"], name="delivery_due"),
        ),
        migrations.AddIndex(
            model_name="alert",
            index=models.Index(
                condition=models.Q(("addressed_at", None)),
                fields=["project", "announced_at", "severity"],
                name="alert_unaddressed",
            ),
        ),
        migrations.AddConstraint(
            model_name="agent",
            constraint=models.UniqueConstraint(fields=("project", "name"), name="one_agent"),
        ),
        migrations.AddIndex(
            model_name="run",
            index=models.Index(fields=["project", "state"], name="run_state"),
        ),
        migrations.AddIndex(
            model_name="run",
            index=models.Index(fields=["machine", "state"], name="run_machine"),
        ),
        migrations.AddConstraint(
            model_name="run",
            constraint=models.UniqueConstraint(fields=("project", "key"), name="one_run"),
        ),
        migrations.AddIndex(
            model_name="message",
            index=models.Index(fields=["agent", "state"], name="message_mailbox"),
        ),
        migrations.AddIndex(
            model_name="command",
            index=models.Index(fields=["machine", "state"], name="command_queue"),
        ),
        migrations.AddConstraint(
            model_name="claim",
            constraint=models.UniqueConstraint(
                condition=models.Q(("ended_at", None)), fields=("run", "bead_key"), name="one_claim"
            ),
        ),
        migrations.AddConstraint(
            model_name="runsession",
            constraint=models.UniqueConstraint(fields=("key", "project"), name="one_session"),
        ),
        migrations.AddConstraint(
            model_name="source",
            constraint=models.UniqueConstraint(fields=("project", "key"), name="one_source"),
        ),
        migrations.AddIndex(
            model_name="goal",
            index=models.Index(fields=["project", "due_at"], name="goal_due"),
        ),
        migrations.AddIndex(
            model_name="goal",
            index=models.Index(fields=["project", "level", "stalled_since"], name="goal_level"),
        ),
        migrations.AddConstraint(
            model_name="goal",
            constraint=models.UniqueConstraint(fields=("project", "key"), name="one_goal"),
        ),
        migrations.AddIndex(
            model_name="bead",
            index=models.Index(
                condition=models.Q(("due_at__isnull", False)),
                fields=["project", "due_at"],
                name="bead_due",
            ),
        ),
        migrations.AddIndex(
            model_name="bead",
            index=models.Index(fields=["project", "status", "updated_at"], name="bead_status"),
        ),
        migrations.AddIndex(
            model_name="bead",
            index=models.Index(
                condition=models.Q(("category", "wip")),
                fields=["project", "category"],
                name="bead_wip",
            ),
        ),
        migrations.AddIndex(
            model_name="bead",
            index=models.Index(fields=["project", "level", "stalled_since"], name="bead_level"),
        ),
        migrations.AddIndex(
            model_name="bead",
            index=models.Index(fields=["project", "assignee", "status"], name="bead_holder"),
        ),
        migrations.AddIndex(
            model_name="bead",
            index=models.Index(fields=["project", "updated_at"], name="bead_updated"),
        ),
        migrations.AddIndex(
            model_name="bead",
            index=models.Index(
                condition=models.Q(("run__isnull", False)), fields=["run"], name="bead_run"
            ),
        ),
        migrations.AddIndex(
            model_name="bead",
            index=models.Index(
                condition=models.Q(("is_released", True)), fields=["project"], name="bead_released"
            ),
        ),
        migrations.AddIndex(
            model_name="bead",
            index=models.Index(
                condition=models.Q(("ignored_at__isnull", False)),
                fields=["project", "ignored_at"],
                name="bead_ignored",
            ),
        ),
        migrations.AddIndex(
            model_name="bead",
            index=models.Index(
                condition=models.Q(("digest", ""), ("gone_at", None)),
                fields=["source"],
                name="bead_unsettled",
            ),
        ),
        migrations.AddConstraint(
            model_name="bead",
            constraint=models.UniqueConstraint(fields=("project", "key"), name="one_bead"),
        ),
        migrations.AddConstraint(
            model_name="spec",
            constraint=models.UniqueConstraint(fields=("project", "key"), name="one_spec"),
        ),
        migrations.AddIndex(
            model_name="gap",
            index=models.Index(fields=["project", "due_at"], name="gap_due"),
        ),
        migrations.AddIndex(
            model_name="gap",
            index=models.Index(fields=["project", "level", "stalled_since"], name="gap_level"),
        ),
        migrations.AddConstraint(
            model_name="gap",
            constraint=models.UniqueConstraint(
                condition=models.Q(("replaced_at", None)),
                fields=("spec", "key"),
                name="one_current_gap",
            ),
        ),
        migrations.AddIndex(
            model_name="event",
            index=models.Index(fields=["project", "action", "at"], name="event_action"),
        ),
        migrations.AddIndex(
            model_name="escalation",
            index=models.Index(fields=["project", "due_at"], name="escalation_due"),
        ),
        migrations.AddIndex(
            model_name="escalation",
            index=models.Index(
                fields=[
                    "project",
                    "state",
                    "bundle",
                    "holder",
                    "severity",
                    "-holds_up",
                    "stalled_since",
                    "suggestion",
                    "cause",
                ],
                name="escalation_row",
            ),
        ),
        migrations.AddIndex(
            model_name="escalation",
            index=models.Index(fields=["project", "opened_at", "bundle"], name="escalation_opened"),
        ),
        migrations.AddIndex(
            model_name="escalation",
            index=models.Index(
                condition=models.Q(("resolved_at__isnull", False)),
                fields=["project", "resolved_at"],
                name="escalation_resolved",
            ),
        ),
        migrations.AddIndex(
            model_name="escalation",
            index=models.Index(
                condition=models.Q(("decided_at__isnull", False)),
                fields=["project", "decided_at"],
                name="escalation_decided",
            ),
        ),
        migrations.AddIndex(
            model_name="escalation",
            index=models.Index(
                fields=["project", "state", "severity", "-holds_up", "stalled_since"],
                name="escalation_rank",
            ),
        ),
        migrations.AddIndex(
            model_name="escalation",
            index=models.Index(
                condition=models.Q(("carried_at__isnull", False)),
                fields=["carried_at"],
                name="escalation_carried",
            ),
        ),
        migrations.AddIndex(
            model_name="escalation",
            index=models.Index(
                condition=models.Q(("message__isnull", False)),
                fields=["message"],
                name="escalation_message",
            ),
        ),
        migrations.AddIndex(
            model_name="escalation",
            index=models.Index(
                condition=models.Q(("command__isnull", False)),
                fields=["command"],
                name="escalation_command",
            ),
        ),
        migrations.AddIndex(
            model_name="escalation",
            index=models.Index(
                condition=models.Q(("carried_until__isnull", False)),
                fields=["carried_until"],
                name="escalation_deadline",
            ),
        ),
        migrations.AddConstraint(
            model_name="escalation",
            constraint=models.UniqueConstraint(
                condition=models.Q(("resolved_at", None)),
                fields=("gap",),
                name="one_escalation_per_gap",
            ),
        ),
        migrations.AddConstraint(
            model_name="escalation",
            constraint=models.UniqueConstraint(
                condition=models.Q(("resolved_at", None)),
                fields=("goal",),
                name="one_escalation_per_goal",
            ),
        ),
        migrations.AddConstraint(
            model_name="escalation",
            constraint=models.UniqueConstraint(
                condition=models.Q(("resolved_at", None)),
                fields=("bead",),
                name="one_escalation_per_bead",
            ),
        ),
        migrations.AddConstraint(
            model_name="escalation",
            constraint=models.UniqueConstraint(
                condition=models.Q(("resolved_at", None)),
                fields=("source",),
                name="one_escalation_per_source",
            ),
        ),
        migrations.AddConstraint(
            model_name="escalation",
            constraint=models.UniqueConstraint(
                condition=models.Q(("resolved_at", None)),
                fields=("agent",),
                name="one_escalation_per_agent",
            ),
        ),
        migrations.AddConstraint(
            model_name="escalation",
            constraint=models.UniqueConstraint(
                condition=models.Q(("resolved_at", None), ("kind", "run")),
                fields=("run",),
                name="one_escalation_per_run",
            ),
        ),
        migrations.AddConstraint(
            model_name="escalation",
            constraint=models.UniqueConstraint(
                condition=models.Q(("resolved_at", None), ("kind", "project")),
                fields=("project",),
                name="one_escalation_per_project",
            ),
        ),
        migrations.AddIndex(
            model_name="change",
            index=models.Index(fields=["project", "state"], name="change_state"),
        ),
        migrations.AddIndex(
            model_name="step",
            index=models.Index(fields=["run", "id"], name="step_timeline"),
        ),
        migrations.AddConstraint(
            model_name="tally",
            constraint=models.UniqueConstraint(fields=("project", "day"), name="one_tally"),
        ),
    ]
