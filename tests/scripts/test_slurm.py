"""`gather` and `import-nodes.sbatch` against mocks of Slurm's commands."""

from support import PACKAGING, ScriptTest, stamp, training_log

SACCT = """
if "--helpformat" in arguments:
    print("   ".join(world["fields"]))
    sys.exit()
if world.get("down"):
    sys.exit("Slurm accounting storage is disabled")
fields = after("-o").split(",")
for field in set(fields) - set(world["fields"]):
    sys.exit(f"sacct: error: Invalid field requested: {field}")
if "-n" not in arguments:
    print("|".join(fields))
for job in world["jobs"]:
    if "-j" not in arguments or {job["JobID"], job["JobID"].split("_")[0]} & set(after("-j").split(",")):
        print("|".join(job.get(field, "") for field in fields))
"""
SCONTROL = """
if arguments[1] == "hostnames":
    print(arguments[2].replace(",", "\\n"))
for job, file in world["remembered"].items():
    if arguments[1] == "job" and arguments[2:] in ([], [job]):
        print(f"JobId={job} JobName=llama\\n   StdErr={file}\\n   StdIn=/dev/null\\n   StdOut={file}\\n")
"""
FIELDS = "JobID JobIDRaw JobName User Account Submit Eligible Start End State ExitCode NodeList AllocTRES WorkDir"


class GatherTest(ScriptTest):
    def setUp(self) -> None:
        super().setUp()
        self.world.update(fields=FIELDS.split(), jobs=[], remembered={})
        self.mock("sacct", SACCT)
        self.mock("scontrol", SCONTROL)
        self.mock("ssh", "sys.exit('refused')")

    def job(self, raw: int, **cells: str) -> None:
        self.world["jobs"].append({
            "JobID": str(raw), "JobIDRaw": str(raw), "JobName": "llama", "User": "ada", "Start": stamp(0),
            "End": stamp(61), "State": "COMPLETED", "NodeList": "n1", "WorkDir": f"{self.folder}/work", **cells})

    def logs(self, *names: str) -> None:
        for name in names:
            self.write(f"work/{name}", name)

    def gather(self, *arguments: str, code: int = 0) -> str:
        return self.run_script("gather", "got", *arguments, code=code)

    def test_logs_of_the_same_name_stay_distinct(self) -> None:
        self.job(501)
        self.job(502)
        self.logs("logs/501/train.log", "logs/502/train.log", "logs/502/n2/train.log", "logs/5011/train.log",
                  "out/501.log", "err/501.log", "slurm-502.out", "logs/501/.train.err")
        self.assertNotIn("output of job", self.gather("501", "502"))
        self.assertEqual(self.files("got/logs"), {
            "501/train.log.job-501.out": "logs/501/train.log",
            "501/_train.err.job-501.err": "logs/501/.train.err",
            "501/501.log.job-501.out": "err/501.log",
            "501/2/501.log.job-501.out": "out/501.log",
            "502/train.log.job-502.out": "logs/502/train.log",
            "502/n2/train.log.job-502.out": "logs/502/n2/train.log",
            "502/slurm-502.out": "slurm-502.out"})

    def test_badput_keeps_apart_jobs_that_ran_at_the_same_time(self) -> None:
        self.job(501, State="FAILED")
        self.job(502, JobName="other")
        for job in (501, 502):
            lines = training_log(0, 12, done=job == 502)
            self.write(f"work/logs/{job}/train.log", "".join(f"{text}\n" for _, text in lines))
        self.gather("501,502")
        reports = [self.report("got", "--set", f"experiment={number}") for number in (1, 2)]
        self.assertEqual(
            {(each["job_id"], each["status"], each["last_step"]) for report in reports for each in report["attempts"]},
            {("501", "failed", 12), ("502", "completed", 12)})

    def test_another_jobs_id_in_the_working_folder_does_not_hide_a_logs_own(self) -> None:
        self.job(501, WorkDir=f"{self.folder}/try502")
        self.job(502)
        self.write("try502/logs/501/train.log", "text")
        self.gather("501,502")
        self.assertEqual(list(self.files("got/logs")), ["501/train.log.job-501.out"])

    def test_gathering_again_copies_nothing_twice(self) -> None:
        self.job(501)
        self.logs("slurm-501.out")
        for folder in ("work/first", "work/second", "work/second"):
            self.run_script("gather", folder, "501")
        self.assertEqual(list(self.files("work/second/logs")), ["501/slurm-501.out"])

    def test_tasks_of_an_array_go_by_their_raw_ids(self) -> None:
        self.job(701, JobID="700_0")
        self.job(700, JobID="700_1")
        self.logs("700_0.out", "700_1.out", "700_10.out")
        self.gather("700")
        self.assertEqual(self.files("got/logs"),
                         {"701/700_0.out.job-701.out": "700_0.out", "700/700_1.out.job-700.out": "700_1.out"})

    def test_files_that_slurm_names_are_found_and_copied_once(self) -> None:
        for job, name in ((501, "all.txt"), (502, "all.txt"), (503, "my log")):
            self.job(job)
            self.world["remembered"][job] = str(self.write(f"elsewhere/{name}", name))
        self.gather("501", "502", "503")
        self.assertEqual(self.files("got/logs"), {"shared/all.txt": "all.txt", "503/my log": "my log"})

    def test_the_patterns_of_a_newer_sacct_are_filled_in(self) -> None:
        self.world["fields"] += ["StdOut", "StdErr"]
        self.job(501, StdOut=f"{self.folder}/%u/%j/%x.txt", StdErr="errors")
        self.write("ada/501/llama.txt", "out")
        self.logs("errors")
        self.gather("501")
        self.assertEqual(self.files("got/logs"), {"501/llama.txt.job-501.out": "out", "501/errors": "errors"})

    def test_the_failed_node_is_asked_for_only_where_sacct_has_it(self) -> None:
        self.job(501, State="NODE_FAIL", NodeList="n1,n2", FailedNode="n2")
        self.gather("501")
        header = self.files("got")["sacct.txt"].split()[0].split("|")
        self.assertLess({"User", "Account", "Eligible"}, set(header))
        self.assertNotIn("FailedNode", header)
        self.world["fields"].append("FailedNode")
        self.gather("501")
        self.assertIn("|FailedNode\n", self.files("got")["sacct.txt"])
        self.assertEqual(self.report("got")["incidents"][0]["host"], "n2")

    def test_what_is_missing_is_listed(self) -> None:
        self.job(501)
        self.job(502, NodeList="None assigned")
        errors = self.gather("501", "502")
        self.assertIn("the output of job 501: copy it into got/logs/501", errors)
        self.assertIn("dmesg of n1: refused", errors)
        self.assertNotIn("job 502", errors)

    def test_without_accounting_logs_are_looked_for_here(self) -> None:
        self.world["down"] = True
        self.logs("slurm-501.out")
        self.assertIn("sacct: Slurm accounting storage is disabled", self.gather("501"))
        self.assertEqual(list(self.files("got/logs")), ["501/slurm-501.out"])
        self.assertIn("storage is disabled", self.gather("--from", "2026-03-01", code=1))

    def test_jobs_are_chosen_by_user_account_and_dates(self) -> None:
        for job in range(501, 541):
            self.job(job)
            self.logs(f"slurm-{job}.out")
        for options, asked in (("--user ada --to=2026-03-02", "-E 2026-03-02T23:59:59 -u ada -o"),
                               ("--account vision --to 2026-03-02T08:00", "-E 2026-03-02T08:00 -A vision -a -o"),
                               ("", "-E now -u ")):
            with self.subTest(options):
                self.gather("--no-nodes", "--from", "2026-03-01", *options.split())
                for call in self.calls("sacct")[1:]:
                    self.assertIn(f"-S 2026-03-01 {asked}", call)
                self.assertEqual(len(self.files("got/logs")), 40)
                self.assertEqual(self.calls("scontrol") + self.calls("ssh"), ["scontrol show job"])

    def test_wrong_arguments_are_refused_before_anything_is_written(self) -> None:
        for options, message in (("", "give job ids"), ("--user ada", "--from"), ("501 --to 2026-03-01", "--from"),
                                 ("--from", "needs a value"), ("../501", "not a job id"), ("--al", "no option"),
                                 ("--namespace a", "needs --kubernetes"), ("--kubernetes a 501", "for Slurm")):
            with self.subTest(options):
                self.assertIn(message, self.gather(*options.split(), code=2).splitlines()[0])
                self.assertFalse((self.folder / "got").exists())


class ImportNodesTest(ScriptTest):
    def test_a_failed_node_costs_only_its_own_part(self) -> None:
        self.assertIn("\n#SBATCH --no-kill\n", (PACKAGING / "import-nodes.sbatch").read_text())
        self.world["remembered"] = {}
        self.mock("scontrol", SCONTROL)
        self.mock("badput", "open(after('-o'), 'w')")
        self.mock("srun", """
            import os, subprocess
            if "--no-kill" in arguments:
                subprocess.run(arguments[arguments.index("bash"):], env={**os.environ, "SLURMD_NODENAME": "n1"})
            sys.exit("srun: error: Node failure on n2")
            """)
        self.environment["SLURM_JOB_NODELIST"] = "n1,n2"
        errors = self.run_script("import-nodes.sbatch", "local", "run.badput", "console")
        self.assertIn("n2 made no part", errors)
        self.assertNotIn("n1 made no part", errors)
        self.assertEqual(self.calls("badput")[-1], "badput import run.parts console -o run.badput")
