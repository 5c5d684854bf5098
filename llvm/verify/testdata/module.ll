; What the memory operands in the cases refer to.
@words = global [4 x i32] zeroinitializer, align 4
@bytes = global [16 x i8] zeroinitializer, align 1
@weak = extern_weak global i32, align 4
@port = global i32 0, align 4
@fixed = constant i32 7, align 4

declare void @g(ptr)
declare void @llvm.experimental.noalias.scope.decl(metadata)

define void @f(ptr %p, ptr %q, ptr noalias %only, ptr align 4 dereferenceable(8) %valid) {
entry:
  %hidden = alloca i32, align 4
  %leaked = alloca i32, align 4
  call void @g(ptr %leaked)
  %loaded = load volatile ptr, ptr %p
  %either = select i1 undef, ptr @words, ptr %only
  br label %again

again:
  call void @llvm.experimental.noalias.scope.decl(metadata !12)
  br label %again
}

!0 = !{!"Simple C/C++ TBAA"}
!1 = !{!"omnipotent char", !0, i64 0}
!2 = !{!"int", !1, i64 0}
!3 = !{!"float", !1, i64 0}
!4 = !{!"pair", !2, i64 0, !2, i64 4}
!5 = !{!1, !1, i64 0}
!6 = !{!2, !2, i64 0}
!7 = !{!3, !3, i64 0}
!8 = !{!4, !2, i64 0}
!9 = !{!4, !2, i64 4}
!10 = distinct !{!10}
!11 = distinct !{!11, !10}
!12 = !{!11}
