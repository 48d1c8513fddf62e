import django.db.models.deletion
import django.db.models.functions.text
import django.utils.timezone
from django.conf import settings
from django.db import migrations, models


class Migration(migrations.Migration):
    initial = True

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
                ("heartbeat_at", models.DateTimeField(blank=True, null=True)),
                ("paused_until", models.DateTimeField(blank=True, null=True)),
                ("bead_key", models.CharField(blank=True, max_length=255, verbose_name="bead")),
                ("note", models.TextField(blank=True)),
                ("branch", models.CharField(blank=True, max_length=255)),
                ("unpushed", models.BooleanField(default=False)),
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
                ("is_work", models.BooleanField(default=True)),
                ("parents", models.JSONField(blank=True, default=list)),
                ("blockers", models.JSONField(blank=True, default=list)),
                ("labels", models.JSONField(blank=True, default=list)),
                ("description", models.TextField(blank=True)),
                ("comments", models.JSONField(blank=True, default=list)),
                ("digest", models.CharField(blank=True, max_length=32)),
                ("descendant_activity_at", models.DateTimeField(blank=True, null=True)),
                ("blocked_by", models.CharField(blank=True, max_length=255)),
                ("holds_up", models.PositiveIntegerField(default=0)),
                (
                    "waiting",
                    models.JSONField(
                        blank=True, default=list, help_text="The nearest that it holds up."
                    ),
                ),
                ("pinged_at", models.DateTimeField(blank=True, null=True)),
                ("ping_answered_at", models.DateTimeField(blank=True, null=True)),
                ("replied_at", models.DateTimeField(blank=True, null=True)),
                ("reply_streak", models.PositiveSmallIntegerField(default=0)),
                ("notified_at", models.DateTimeField(blank=True, null=True)),
                ("pending_assignee", models.CharField(blank=True, max_length=255, null=True)),
                ("change_failed_at", models.DateTimeField(blank=True, null=True)),
                ("reassigned_at", models.DateTimeField(blank=True, null=True)),
                (
                    "reassignments",
                    models.PositiveSmallIntegerField(
                        default=0, verbose_name="automatic reassignments"
                    ),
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
                ("relations_outdated", models.BooleanField(default=False)),
                ("patrolled_at", models.DateTimeField(blank=True, null=True)),
                ("next_patrol_at", models.DateTimeField(default=django.utils.timezone.now)),
                ("patrol_error", models.TextField(blank=True)),
                ("watching_since", models.DateTimeField(blank=True, null=True)),
                ("grace_until", models.DateTimeField(blank=True, null=True)),
            ],
            options={
                "ordering": ["slug"],
            },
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
                    "severity",
                    models.PositiveSmallIntegerField(
                        choices=[(0, "Critical"), (1, "High"), (2, "Low")]
                    ),
                ),
                ("reason", models.TextField()),
                ("cause", models.CharField(max_length=32)),
                ("holds_up", models.PositiveIntegerField(default=0)),
                ("stalled_since", models.DateTimeField()),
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
                ("version", models.PositiveIntegerField(default=1)),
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
                    "guidance",
                    models.JSONField(blank=True, null=True, verbose_name="next fix guidance"),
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
                ("restart_iteration", models.PositiveIntegerField(default=0)),
                ("restarted_at", models.DateTimeField(blank=True, null=True)),
                ("pattern", models.CharField(blank=True, max_length=16)),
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
                (
                    "project",
                    models.ForeignKey(
                        on_delete=django.db.models.deletion.CASCADE,
                        related_name="%(class)ss",
                        to="stalework.project",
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
            name="Source",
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
                        choices=[
                            ("repository", "Repository"),
                            ("beads", "Beads"),
                            ("specs", "Specs"),
                            ("goals", "Goals"),
                        ],
                        max_length=16,
                        verbose_name="part",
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
                    "stopped_at",
                    models.DateTimeField(blank=True, help_text="Stopped by a reviewer.", null=True),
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
                        related_name="changes",
                        to="stalework.project",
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
                    "project",
                    models.ForeignKey(
                        on_delete=django.db.models.deletion.CASCADE,
                        related_name="tokens",
                        to="stalework.project",
                    ),
                ),
            ],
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
        migrations.AddIndex(
            model_name="message",
            index=models.Index(fields=["agent", "state"], name="message_mailbox"),
        ),
        migrations.AddConstraint(
            model_name="membership",
            constraint=models.UniqueConstraint(fields=("project", "user"), name="one_membership"),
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
            constraint=models.UniqueConstraint(fields=("spec", "key"), name="one_gap"),
        ),
        migrations.AddIndex(
            model_name="escalation",
            index=models.Index(fields=["project", "due_at"], name="escalation_due"),
        ),
        migrations.AddIndex(
            model_name="escalation",
            index=models.Index(
                fields=["project", "state", "holder", "severity", "-holds_up", "stalled_since"],
                name="escalation_group",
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
                fields=["state", "severity", "-holds_up", "stalled_since"], name="escalation_rank"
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
        migrations.AddIndex(
            model_name="change",
            index=models.Index(fields=["project", "state"], name="change_state"),
        ),
        migrations.AddConstraint(
            model_name="tally",
            constraint=models.UniqueConstraint(fields=("project", "day"), name="one_tally"),
        ),
    ]
