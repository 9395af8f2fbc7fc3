// Builds ../bundle: one script named by its content, with the styles inside it, and the licences of what it holds.
import { mkdirSync, readdirSync, readFileSync, rmSync, writeFileSync } from "node:fs";
import { build } from "esbuild";

const OUT = "../bundle";
const shared = {
  bundle: true,
  minify: true,
  write: false,
  legalComments: "none",
  target: ["chrome122", "firefox128", "safari18"],
};

const styles = await build({ ...shared, entryPoints: ["src/styles/index.css"] });
const script = await build({
  ...shared,
  entryPoints: { canvas: "src/main.tsx" },
  entryNames: "[name]-[hash]",
  outdir: OUT,
  format: "esm",
  metafile: true,
  banner: { js: "/* Built from ../frontend. The licences of the libraries inside are in LICENSES.txt. */" },
  define: { "process.env.NODE_ENV": '"production"', STYLES: JSON.stringify(styles.outputFiles[0].text) },
});

const inputs = Object.entries(Object.values(script.metafile.outputs)[0].inputs);
const folders = inputs
  .filter(([, input]) => input.bytesInOutput > 0)
  .map(([path]) => path.match(/^.*node_modules\/(@[^/]+\/)?[^/]+/)?.[0])
  .filter(Boolean);
const notices = [...new Set(folders)].sort().map((folder) => {
  const { name, version, license } = JSON.parse(readFileSync(`${folder}/package.json`, "utf8"));
  const file = readdirSync(folder).find((entry) => /^licen[cs]e/i.test(entry));
  const text = file ? readFileSync(`${folder}/${file}`, "utf8").replaceAll("\r", "").trim() : "";
  return `${name} ${version} (${license})\n\n${text}`.trim();
});

rmSync(OUT, { recursive: true, force: true });
mkdirSync(OUT);
writeFileSync(script.outputFiles[0].path, script.outputFiles[0].contents);
writeFileSync(`${OUT}/LICENSES.txt`, `${notices.join(`\n\n${"-".repeat(80)}\n\n`)}\n`);
