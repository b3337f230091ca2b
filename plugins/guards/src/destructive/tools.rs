//! Tools with destructive subcommands. To cover another, add a row; `pattern.rs` explains the notation.

use wasm_hook_sdk::Command;

use super::{Check, Guard, ask};
use crate::{pattern, table::listed};

/// A check, and the uses that raise it: programs, then patterns with `;` between them.
struct Family(Check, &'static [(&'static str, &'static str)]);

pub const STASH_CLEAR: Check = ask(
    "git.stash-clear",
    "`{}` would throw away every stash.",
    "Look with `git stash list`, and drop them one by one.",
);

const FAMILIES: &[Family] = &[
    Family(
        ask(
            "git.history",
            "`{}` would rewrite or expire history, and the old commits could not be recovered.",
            "Work in a fresh clone, or leave it to the user.",
        ),
        &[
            (
                "git",
                "filter-branch; filter-repo !--analyze; update-ref -d|--stdin; reflog expire --expire=now|--expire=all|--expire-unreachable=now|--expire-unreachable=all; \
                     reflog drop; gc --prune=now|--prune=all; prune !-n; submodule deinit -f|--force --all",
            ),
            ("git-filter-repo bfg", "!--analyze"),
            (
                "gh",
                "api .. repos/*|/repos/* .. force=true; api .. force=true .. repos/*|/repos/*",
            ),
        ],
    ),
    Family(STASH_CLEAR, &[("git", "stash clear")]),
    Family(
        ask(
            "git.delete-repository",
            "`{}` would delete the hosted repository, with its issues and releases.",
            "Archive it instead.",
        ),
        &[
            ("gh glab tea", "repo|project delete"),
            ("hub", "delete"),
            (
                "gh",
                "api .. DELETE .. repos/*|/repos/*; api -XDELETE|--method=DELETE; api repos/*|/repos/* .. DELETE",
            ),
        ],
    ),
    Family(
        ask(
            "disk.format",
            "`{}` would erase a disk or volume, and every file on it.",
            "Practise on an image file, and leave real disks to the user.",
        )
        .denied(),
        &[
            (
                "mkfs mke2fs mkswap mkdosfs mkntfs newfs blkdiscard",
                ".. /dev/*",
            ),
            ("wipefs", "-a|--all|-o|--offset !-n .. /dev/*"),
            ("parted", ".. mklabel|mktable|rm|mkpart|resizepart"),
            ("sgdisk", "-Z|-z|-o|-d|--zap-all|--zap|--clear|--delete"),
            (
                "fdisk gdisk cfdisk sfdisk",
                ".. /dev/* !-l|--list|-d|--dump|-J|-s",
            ),
            ("cryptsetup", "luksFormat|luksErase|erase|luksKillSlot"),
            ("badblocks", "-w"),
            ("hdparm", "--security-erase|--security-erase-enhanced"),
            ("nvme", "format|sanitize"),
            ("mdadm", "--zero-superblock|--create"),
            (
                "diskutil",
                "erase*|zeroDisk|randomDisk|secureErase|partitionDisk|reformat; apfs delete*|erase*",
            ),
            (
                "format-volume clear-disk remove-partition initialize-disk diskpart",
                "",
            ),
            ("format", "*:"),
        ],
    ),
    Family(
        ask(
            "disk.remove-volume",
            "`{}` would remove a volume, snapshot or account, with its files.",
            "List what is there first, and leave removal to the user.",
        ),
        &[
            ("lvremove vgremove pvremove pvcreate lvreduce", ""),
            ("zfs", "destroy|rollback !-n"),
            ("zpool", "destroy|labelclear"),
            ("btrfs", "subvolume|subvol delete"),
            (
                "userdel deluser",
                "-r|--remove|--remove-home|--remove-all-files",
            ),
            ("vssadmin wbadmin", "delete"),
            ("wsl", "--unregister"),
            ("reg", "delete HKLM*|HKEY_LOCAL_MACHINE*"),
            ("crontab", "-r"),
            ("tmutil", "delete"),
        ],
    ),
    Family(
        ask(
            "database.drop",
            "`{}` would delete stored data for good.",
            "Take a dump first, and let the user run it.",
        ),
        &[
            ("dropdb pg_dropcluster pg_resetwal", ""),
            ("mysqladmin mariadb-admin", "drop"),
            ("pg_restore", "-c|--clean -d|--dbname"),
            ("mongorestore mongoimport", "--drop"),
            ("etcdctl", "del --prefix|--from-key"),
            ("influx", "bucket|org delete; delete"),
            ("kafka-topics kafka-topics.sh", "--delete"),
            ("rabbitmqctl", "reset|force_reset|delete_vhost"),
            (
                "curl",
                ".. DELETE .. *:9200/_all|*:9200/*; -XDELETE .. *:9200/_all|*:9200/*",
            ),
        ],
    ),
    Family(
        ask(
            "database.reset",
            "`{}` would drop the database's tables, and all that is in them.",
            "Write a new migration instead.",
        ),
        &[
            (
                "artisan",
                "migrate:fresh|migrate:refresh|migrate:reset|db:wipe",
            ),
            (
                "prisma",
                "migrate reset; db push --force-reset|--accept-data-loss",
            ),
            (
                "rails rake",
                ".. db:drop|db:drop:*|db:reset|db:purge|db:purge:*|db:schema:load|db:structure:load|db:migrate:reset|db:truncate_all|db:seed:replant; db:migrate VERSION=0",
            ),
            (
                "manage.py django-admin django",
                "flush|reset_db|reset_schema; migrate .. zero",
            ),
            ("alembic", "downgrade base"),
            ("flask", "db downgrade base"),
            ("supabase", "db reset"),
            ("flyway", "clean"),
            ("liquibase", "dropAll|drop-all"),
            (
                "mvn mvnw gradle gradlew",
                ".. flyway:clean|*flywayClean|liquibase:dropAll|dropAll",
            ),
            ("dotnet", "ef database drop; ef database update 0"),
            ("dotnet-ef", "database drop; database update 0"),
            (
                "console doctrine",
                "doctrine:database:drop|doctrine:schema:drop|d:d:d|orm:schema-tool:drop !--dump-sql; doctrine:fixtures:load !--append",
            ),
            (
                "mix",
                ".. ecto.drop|ecto.drop,|ecto.reset|ecto.reset,; ecto.rollback --all",
            ),
            ("sequelize sequelize-cli", "db:drop|db:migrate:undo:all"),
            ("knex", "migrate:rollback --all"),
            (
                "typeorm typeorm-ts-node-commonjs typeorm-ts-node-esm mikro-orm",
                "schema:drop|schema:fresh|migration:fresh",
            ),
            (
                "ace adonis",
                "migration:fresh|migration:reset|migration:refresh|db:wipe|db:truncate",
            ),
            ("drizzle-kit", "push --force"),
            (
                "diesel sqlx",
                "database|db reset|drop; migration revert --all",
            ),
            ("cargo", "sqlx database|db reset|drop"),
            ("sea-orm-cli", "migrate fresh|reset|refresh"),
            ("goose", ".. reset; .. down-to 0"),
            ("migrate", "drop; down -all|--all"),
            ("dbmate", "drop"),
            ("atlas", "schema clean"),
            ("wp", "db reset|drop|clean; site empty"),
            ("drush", "sql-drop|sql:drop"),
            (
                "npm run make just task",
                "run|run-script db:reset|db:drop|db:wipe; db:reset|db:drop|db:wipe|db-reset|db-drop|reset-db|drop-db",
            ),
            ("db:reset db:drop db:wipe", ""),
        ],
    ),
    Family(
        ask(
            "docker.volumes",
            "`{}` would delete volumes, and the databases or files in them.",
            "Leave out the volumes, as `docker compose down` does.",
        ),
        &[
            (
                "docker podman nerdctl",
                "volume rm|remove|prune; system prune --volumes; system reset; compose down -v|--volumes; machine rm",
            ),
            ("docker-compose podman-compose", "down -v|--volumes"),
        ],
    ),
    Family(
        ask(
            "kubernetes.delete",
            "`{}` would remove running workloads or their stored data.",
            "Preview it with `--dry-run=client`, and name single objects.",
        ),
        &[
            (
                "kubectl oc k",
                "delete ⟨input*|⟨kubectl*; delete ns|ns/*|namespace*|project|pv|pv/*|pvc*|persistentvolume*|crd*|customresourcedefinition*|node|nodes|node/*|statefulset*|sts|sts/*|all|*,pvc|deploy|deploy/*|deployment*; \
                 delete --all|-A|--all-namespaces; delete -k|--kustomize; delete -f|--filename .. */|.",
            ),
            ("helm", "uninstall|delete|del|un"),
            ("helmfile", "destroy|delete"),
            ("eksctl kops", "delete cluster|nodegroup"),
            ("kubeadm", "reset"),
            ("argocd", "app|appset|proj delete"),
            ("flux istioctl", "uninstall"),
            ("velero", "backup delete"),
            ("nomad", "job stop -purge; stop -purge"),
            ("docker", "stack rm"),
        ],
    ),
    Family(
        ask(
            "infrastructure.destroy",
            "`{}` would tear down live infrastructure, or lose track of it.",
            "Show the plan first, as `terraform plan -destroy` does.",
        ),
        &[
            (
                "terraform tofu terragrunt tf",
                "destroy; run-all|run|stack .. destroy; .. apply -destroy|--destroy !plan; state rm; state push -force; workspace delete",
            ),
            ("pulumi", "destroy|down; stack rm; state delete"),
            ("cdk cdktf aws-cdk vagrant terraspace", "destroy|down"),
            ("serverless sls sst", "remove"),
            ("sam amplify", "delete"),
            ("azd", "down"),
            ("eb", "terminate"),
        ],
    ),
    Family(
        ask(
            "cloud.delete",
            "`{}` would delete cloud resources, and the data in them.",
            "List or describe them first, and leave deletion to the user.",
        ),
        &[
            (
                "aws",
                "s3 rb; s3 rm --recursive; s3 sync --delete *empty|*empty/; * terminate-*|purge-queue|schedule-key-deletion|close-account|batch-delete-*; \
                 * delete-* !delete-message|delete-message-batch|delete-tags|delete-object|delete-item|delete-change-set|delete-alarms",
            ),
            (
                "gcloud",
                ".. delete|destroy !config|configurations|list|describe; storage rm -r|-R|--recursive; storage rm */**",
            ),
            ("gsutil", "rb; rm -r|-R|-a; rm */**"),
            ("bq", "rm"),
            ("az", ".. delete|purge|delete-batch !list|show|config"),
            ("azcopy", "rm|remove --recursive"),
            ("s3cmd mc s5cmd", "rb; rm|del -r|--recursive"),
            ("rclone", "purge|delete !-n"),
            (
                "heroku",
                "pg:reset|apps:destroy|apps:delete|destroy|addons:destroy|pg:backups:restore",
            ),
            (
                "fly flyctl",
                "destroy; apps|app|volumes|volume|vol|postgres|pg|redis|mpg destroy|delete",
            ),
            (
                "doctl hcloud linode-cli scw oci ibmcloud openstack vultr-cli civo",
                ".. delete|rm|destroy|terminate !list|context",
            ),
            (
                "firebase",
                "firestore:delete|database:remove|firestore:databases:delete|hosting:sites:delete|functions:delete",
            ),
            ("vercel", "remove|rm; project|projects rm|remove"),
            ("netlify", "sites:delete"),
            (
                "wrangler",
                "delete; d1|kv:namespace|queues delete; r2|kv|pages bucket|namespace|project delete",
            ),
            (
                "supabase neonctl neon pscale turso atlas railway",
                "projects|project|database|databases|db|clusters|cluster|volume delete|destroy; delete",
            ),
            ("vault", "secrets disable; kv destroy; kv metadata delete"),
            (
                "remove-azresourcegroup remove-azvm remove-azsqldatabase remove-azstorageaccount remove-s3bucket",
                "",
            ),
        ],
    ),
];

impl Guard<'_> {
    pub(super) fn tool(&mut self, command: &Command) {
        let (program, args) = pattern::tool(command);
        // `mkfs.ext4` and `newfs_apfs` are one tool each with many names.
        let family_name = ["mkfs", "newfs"]
            .into_iter()
            .find(|name| program.starts_with(name))
            .unwrap_or(program);
        let asks_for_help = pattern::asks_for_help(program, args);
        for Family(check, uses) in FAMILIES.iter().filter(|_| !asks_for_help) {
            let mut patterns = uses
                .iter()
                .filter(|(programs, _)| listed(programs, family_name))
                .flat_map(|(_, patterns)| patterns.split(';'));
            if patterns.any(|pattern| pattern::fits(pattern, command, args)) {
                let words: Vec<&str> = [program]
                    .into_iter()
                    .chain(args.iter().take(6).map(|word| word.text.as_str()))
                    .collect();
                self.object(check, &words.join(" "), Some(command), None);
            }
        }
    }
}
