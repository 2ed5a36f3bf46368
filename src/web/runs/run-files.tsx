import { Download, FileBraces, FolderOpen } from "lucide-preact";
import { API, type Api, path } from "../data/api.ts";
import { topics } from "../data/topics.ts";
import { useQuery } from "../data/use-query.ts";
import { bytes } from "../ui/format.ts";
import { Empty, Json, Loaded, Notice } from "../ui/layout.tsx";

const HINTS = {
  result: (
    <>
      A worker writes it to <code>$ADISPATCH_RESULT_FILE</code> before it exits.
    </>
  ),
  context: "It is written just before the worker starts.",
};

export function RunDocument({
  name,
  content,
  error,
}: {
  name: keyof typeof HINTS;
  content: unknown;
  error: string | null;
}) {
  if (content == null && !error)
    return (
      <Empty icon={FileBraces} title={`No ${name} file`}>
        {HINTS[name]}
      </Empty>
    );
  return (
    <>
      {error && (
        <div class="padded">
          <Notice tone="bad">{error}</Notice>
        </div>
      )}
      {content != null && <Json value={content} />}
    </>
  );
}

export function KeptFiles({ runId }: { runId: string }) {
  const base = path`/runs/${runId}/kept`;
  return (
    <Loaded query={useQuery<Api.KeptFiles>(base, topics.run(runId))}>
      {({ files, report }) =>
        files.length + (report?.skipped.length ?? 0) === 0 ? (
          <Empty icon={FolderOpen} title="No files were kept">
            List them under <code>execute.keep</code>. They are copied when the run ends.
          </Empty>
        ) : (
          <ul class="list">
            {files.map((file) => (
              <li key={file.path}>
                <a
                  class="grow title"
                  download={file.path.split("/").at(-1)}
                  href={`${API}${base}/${file.path.split("/").map(encodeURIComponent).join("/")}`}
                >
                  <Download size={14} /> {file.path}
                </a>
                <span class="muted">{bytes(file.size)}</span>
              </li>
            ))}
            {report?.skipped.map((file) => (
              <li key={file.path} class="muted">
                <span class="grow prose">{file.path}</span>not kept: {file.reason}
              </li>
            ))}
          </ul>
        )
      }
    </Loaded>
  );
}
