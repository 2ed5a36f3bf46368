declare module "virtual:charts" {
  const charts: import("./drawing.ts").DrawnChart[];
  export default charts;
}
